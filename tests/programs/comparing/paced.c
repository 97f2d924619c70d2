/* Two functions that take a given CPU time, whatever the speed of the machine.
 * Usage: paced [PARKED_THREADS] FIRST_US SECOND_US. The second is not called for 0. */
#include "work.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

NOINLINE static void first(const char *us)
{
    spend_us(strtol(us, NULL, 10));
}

NOINLINE static void second(const char *us)
{
    spend_us(strtol(us, NULL, 10));
}

NOINLINE static void *park(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    for (long i = argc > 3 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        pthread_create(&thread, NULL, park, NULL);
    first(argv[argc - 2]);
    if (*argv[argc - 1] != '0')
        second(argv[argc - 1]);
    return 0;
}
