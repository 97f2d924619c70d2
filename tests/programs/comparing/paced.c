/* Two functions that take a given CPU time, whatever the speed of the machine.
 * Usage: paced FIRST_US SECOND_US. */
#include "work.h"

#include <stdlib.h>
#include <time.h>

UNTRACED static long cpu_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

UNTRACED static void spend(const char *us)
{
    for (long end = cpu_us() + strtol(us, NULL, 10); cpu_us() < end;)
        continue;
}

NOINLINE static void first(const char *us)
{
    spend(us);
}

NOINLINE static void second(const char *us)
{
    spend(us);
}

int main(int argc, char **argv)
{
    first(argv[argc - 2]);
    second(argv[argc - 1]);
    return 0;
}
