/* Copies the open chunks of slow threads into the trace, while the rings are outside it.
 *
 * Such a chunk may hold hours of a thread's life. With the copy, a reader that cannot reach the
 * rings, on another host or after a restart, lacks only the last moments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the drain. */
void recent_save(void);
void recent_close(bool keeps_events);
