/* Calls a tiny leaf at the pace of a server's requests, for a second of CPU time. That is too slow
 * for the leaf's countdown to run out. Its first calls have another caller. */
#include <time.h>

#define KEPT __attribute__((noinline))

enum { START_CALLS = 200, REQUESTS = 2000, REQUEST_NS = 500000 };

static volatile long sink;

static inline __attribute__((always_inline)) long cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

KEPT void leaf(void)
{
    sink++;
}

KEPT void start(void)
{
    for (int i = 0; i < START_CALLS; i++)
        leaf();
    sink++;
}

KEPT void request(void)
{
    long end_ns = cpu_ns() + REQUEST_NS;

    leaf();
    while (cpu_ns() < end_ns)
        continue;
}

int main(void)
{
    start();
    for (int i = 0; i < REQUESTS; i++)
        request();
    return 0;
}
