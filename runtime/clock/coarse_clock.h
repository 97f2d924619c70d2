/* Waiting time from a CPU clock that moves in steps, as gVisor's does.
 *
 * Such a clock gives a whole step to whichever thread runs at each tick. So one reading says
 * little, but readings that are added up are right on average. They are added up by the place in
 * the program where each was taken, so that ticks make up for their absence in the same function.
 */
#pragma once

#include <stdint.h>

enum { COARSE_PLACE_BITS = 7 };

/* Wall minus CPU time that has not been reported as waiting. Zeroed, it is ready. */
struct coarse_clock {
    int64_t thread_ns;
    int64_t places_ns[1 << COARSE_PLACE_BITS];
};

/* Takes wall minus CPU time since the last reading, and returns how much to report as waiting. */
uint64_t coarse_clock_find_wait(struct coarse_clock *clock, uint64_t place, int64_t difference_ns,
                                uint64_t passed_ns);
