/* Works and sleeps in turn, each for much less than a step of a coarse CPU clock. */
#include "../scenario.h"

enum { TURNS = 500, TURN_NS = 2 * NS_PER_MS, BUSY_CALLS = 5000, BUSY_NS = 200000 };

UNTRACED static void spin_ns(long long duration_ns)
{
    long long end_ns = read_clock_ns(CLOCK_MONOTONIC) + duration_ns;

    while (read_clock_ns(CLOCK_MONOTONIC) < end_ns)
        continue;
}

static void work(long long duration_ns)
{
    spin_ns(duration_ns);
}

static void rest(void)
{
    sleep_ns(TURN_NS);
}

static void alternating(void)
{
    for (int i = 0; i < TURNS; i++) {
        work(TURN_NS);
        rest();
    }
}

static void never_waiting(void)
{
    for (int i = 0; i < BUSY_CALLS; i++)
        work(BUSY_NS);
}

static void only_tiny_calls(void)
{
    steps(10L * MANY);
}

MAIN(CASE(alternating), CASE(never_waiting), CASE(only_tiny_calls))
