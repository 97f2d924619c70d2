/* Copies the open chunks of slow threads into the trace, when the rings file is outside it.
 *
 * Such a chunk may hold hours of a thread's life. With the copy, a reader that cannot reach the
 * rings file, on another machine or after a reboot, lacks only the last moments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the main drain thread: copies what has changed since the last call. */
void recent_save(void);
/* The file is removed, unless the rings have events that are in no block. */
void recent_close(bool has_unsaved_events);
