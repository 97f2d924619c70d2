/* Functions that are nearly always brief, and so are only counted, but that block once. */
#include "sampling.h"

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

MAIN(CASE(short_waits), CASE(one_after_another), CASE(caller_waits_after_long_wait),
     CASE(after_idling))
