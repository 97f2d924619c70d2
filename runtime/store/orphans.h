/* Moves the rings that killed processes left in shared memory into their traces.
 *
 * A reader does the same for the trace that it opens. But a service may be killed and started again
 * for months before anyone reads its trace. */
#pragma once

#include <stdint.h>

/* Only for the drain. Returns how many nanoseconds to wait before the next call. */
uint64_t orphans_rescue(void);
