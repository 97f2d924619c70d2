/* The kernel counts a yield as a preemption, but a lock that yields is waiting of its own accord.
 */
#include "record/ring.h"
#include "wrap/next.h"

EXPORT int sched_yield(void)
{
    if (own_ring)
        own_ring->clock.has_yielded = true;
    return NEXT(sched_yield)();
}
