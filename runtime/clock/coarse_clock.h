/* Waiting time from a CPU clock that moves in steps, as gVisor's does.
 *
 * Such a clock charges a whole step to whichever thread is running at each tick. One reading
 * therefore says little, but a sum of readings is right on average. There is a sum for each place
 * in the program where readings are taken, so that readings with and without a tick cancel out
 * within the same function. */
#pragma once

#include <stdint.h>

enum { COARSE_PLACE_BITS = 7 };

/* Wall minus CPU time that has not been reported as waiting yet, for the whole thread and by a hash
 * of the place. It starts zeroed. */
struct coarse_clock {
    int64_t thread_ns;
    int64_t places_ns[1 << COARSE_PLACE_BITS];
};

/* Takes wall minus CPU time since the last reading, and returns how much to report as waiting. */
uint64_t coarse_clock_find_wait(struct coarse_clock *clock, uint64_t place, int64_t difference_ns,
                                uint64_t passed_ns);
