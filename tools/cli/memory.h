/* Running out of memory ends a command with a message and STATUS_FAILED, not with an abort or by
 * the kernel's SIGKILL. */
#pragma once

#include <glib.h>

/* Sets RLIMIT_DATA so that allocations fail before they exceed what the machine or the container
 * has free. Programs that dwell starts do not inherit that limit. */
void memory_set_limit(void);
/* Ends the process after a failed allocation, from any thread. The handlers of at_quick_exit()
 * run first. */
G_NORETURN void memory_refuse(void);
