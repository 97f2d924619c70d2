#pragma once

/* Call it before a jump or an exec, and after a catch. These can leave a signal handler and keep
 * its mask, and the program cannot unblock the sampler's signal. */
void signals_leave_handler(void);
