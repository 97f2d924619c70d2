/* Copies the open chunks of slow threads into the trace, while the rings are outside it.
 *
 * Such a chunk may hold hours of a thread's life. With the copy, a reader that cannot reach the
 * rings, on another host or after a restart, lacks only the last moments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What was last copied of one ring. Zeroed, nothing was. */
struct recent_copy {
    uint32_t place; /* In the file, in chunks, from 1. */
    uint32_t thread, sealed, slots, idle_rounds;
};

/* For the drain. */
void recent_save(void);
void recent_close(bool keeps_events);
/* In a child process. */
void recent_forget(void);
