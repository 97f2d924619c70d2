/* Notes that the thread has yielded. The kernel counts a yield as a preemption, but a spin lock
 * that yields is waiting, and that wait belongs to the function that yielded. */
#include "interpose/next.h"
#include "thread/thread.h"

EXPORT int sched_yield(void)
{
    if (own_thread)
        own_thread->clock.has_yielded = true;
    return NEXT(sched_yield)();
}
