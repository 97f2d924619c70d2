/* Preloaded, it makes a second pass at each reading of a clock, so that any work seems long. */
#include <stdatomic.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static atomic_int seconds;

    (void)clock;
    *time = (struct timespec){.tv_sec = ++seconds};
    return 0;
}
