/* A main thread that only waits for a worker. The worker computes for 10 ms and then sleeps.
 * Usage: joining WORKER_SLEEP_US MAIN_SLEEP_US. Main sleeps first, and not at all for 0. */
#include "work.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

NOINLINE static void *serve(void *sleep_us)
{
    for (struct timespec used = {0}; used.tv_nsec < 10000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    usleep(strtol(sleep_us, NULL, 10));
    return NULL;
}

NOINLINE static void back_off(const char *us)
{
    usleep(strtol(us, NULL, 10));
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (*argv[argc - 1] != '0')
        back_off(argv[argc - 1]);
    pthread_create(&thread, NULL, serve, argv[1]);
    return pthread_join(thread, NULL);
}
