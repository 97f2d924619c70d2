/* The memory of the chunks, which must outlast a process that is killed.
 *
 * It is a file in shared memory, where no disk can stall a hook or run out of room under it. In a
 * container, shared memory ends with the processes, so the first choice there is a file in the
 * trace. Where neither can be had, the chunks are private memory. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* For the drain: */

/* Adds memory in the present place. */
int ring_files_grow(size_t bytes, void **mapped);
/* Gives the present place up for new chunks. Returns false if it was the last. */
bool ring_files_next_place(void);
/* Whether some chunks would be missing from a copy of the trace. */
bool ring_files_are_outside_trace(void);
/* The files are removed, unless they still hold events. */
void ring_files_close(bool keeps_events);

/* From any thread: */

/* Returns false if there is no file to note it in. */
bool ring_files_note_loss(enum dwell_loss loss);
/* The process is about to become this user, who must be able to remove them. */
void ring_files_admit_user(uint32_t uid);
/* In a child process: lets go of the parent's. */
void ring_files_detach(void);
