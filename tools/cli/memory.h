/* Running out of memory ends a command with a message and STATUS_FAILED, not with an abort or by
 * the kernel's SIGKILL. */
#pragma once

#include <glib.h>

/* Makes allocations fail before they pass what the machine or the container has left. Programs that
 * dwell starts do not get that limit. */
void memory_set_limit(void);
/* For any thread whose allocation failed. It runs the handlers of at_quick_exit() first. */
G_NORETURN void memory_refuse(void);
