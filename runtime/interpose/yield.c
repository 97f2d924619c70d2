/* The kernel counts a yield as a preemption, but a lock that yields is waiting of its own accord.
 */
#include "interpose/next.h"
#include "thread/thread.h"

EXPORT int sched_yield(void)
{
    if (own_thread)
        own_thread->clock.has_yielded = true;
    return NEXT(sched_yield)();
}
