/* The memory for the rings' chunks, which must outlast a process that is killed.
 *
 * There are three places for it, and the next is tried when one fails. The first is a file in
 * shared memory, where no disk can stall a hook or run out of room. The second is a file in the
 * trace. In a container these two swap, because its shared memory ends with its processes. The last
 * is private memory. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* For the drain: */

/* Maps more memory in the current place. */
int ring_files_grow(size_t bytes, void **mapped);
/* Takes new chunks from the next place from now on. Returns false if there is none. */
bool ring_files_next_place(void);
/* Whether some chunks would be missing from a copy of the trace. */
bool ring_files_are_outside_trace(void);
/* Removes the files too, unless they hold unsaved events. */
void ring_files_close(bool has_unsaved_events);

/* From any thread: */

/* Notes a loss in the head of the first ring file. Returns false if there is no such file. */
bool ring_files_note_loss(enum dwell_loss loss);
/* Gives the file in shared memory to the user that the process is about to become, who must be able
 * to remove it. */
void ring_files_admit_user(uint32_t uid);
/* In a forked child, drops the mapping of the parent's file. */
void ring_files_detach(void);
