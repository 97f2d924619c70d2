#include "clock/coarse_clock.h"

#include "common/format/format.h"
#include "os/os.h"

uint64_t coarse_clock_find_wait(struct coarse_clock *clock, uint64_t place, int64_t difference_ns,
                                uint64_t passed_ns)
{
    int64_t *place_ns =
        &clock->places_ns[place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - COARSE_PLACE_BITS)];
    int64_t wait_ns;

    *place_ns += difference_ns;
    clock->thread_ns += difference_ns;
    /* The clock of a thread that never waits is less than a step behind. */
    if (MAX(difference_ns, clock->thread_ns) <= DWELL_CPU_STEP_NS || *place_ns <= 0)
        return 0;
    wait_ns = MIN(*place_ns, (int64_t)passed_ns);
    *place_ns -= wait_ns;
    clock->thread_ns -= wait_ns;
    return (uint64_t)wait_ns;
}
