/* Functions that are nearly always brief, and so are only counted, but that block once. */
#include "sampling.h"

#include <poll.h>

enum { WAIT_NS = 60 * NS_PER_MS };

HELPER inline __attribute__((always_inline)) void wait_in(const char *function, long long ns)
{
    long long start_ns = read_clock_ns(CLOCK_MONOTONIC);

    REQUIRE(nanosleep(&(struct timespec){0, ns}, NULL) == 0);
    tell("@ waited %s %lld\n", function, read_clock_ns(CLOCK_MONOTONIC) - start_ns);
}

KEPT static void first(long long ns)
{
    if (ns)
        wait_in(__func__, ns);
}

KEPT static void second(long long ns)
{
    if (ns)
        wait_in(__func__, ns);
}

KEPT static void between(long long ns)
{
    second(ns);
    found = NULL;
}

HELPER inline __attribute__((always_inline)) void get_counted(void)
{
    FOR_CPU_MS(20)
    for (int i = 0; i < 1000; i++) {
        first(0);
        between(0);
    }
}

static void one_after_another(void)
{
    get_counted();
    first(WAIT_NS);
    between(WAIT_NS);
    get_counted();
}

static void caller_waits_after_long_wait(void)
{
    get_counted();
    first(7LL * WAIT_NS);
    wait_in(__func__, WAIT_NS);
}

/* At -O2, this is a tail call. */
static void after_idling(void)
{
    wait_in(__func__, 7LL * WAIT_NS);
    get_counted();
    first(WAIT_NS);
}

static void short_waits(void)
{
    for (int i = 0; i < 30; i++) {
        get_counted();
        first(10L * NS_PER_MS);
        found = NULL;
    }
}

/* It waits in a library, often and briefly. */
static void event_loop(void)
{
    long long waited_ns = 0;

    get_counted();
    for (int i = 0; i < 300; i++) {
        long long start_ns = read_clock_ns(CLOCK_MONOTONIC);

        REQUIRE(poll(NULL, 0, 1) == 0);
        waited_ns += read_clock_ns(CLOCK_MONOTONIC) - start_ns;
        for (int j = 0; j < 5000; j++)
            between(0);
    }
    tell("@ waited poll %lld\n", waited_ns);
}

MAIN(CASE(short_waits), CASE(event_loop), CASE(one_after_another),
     CASE(caller_waits_after_long_wait), CASE(after_idling))
