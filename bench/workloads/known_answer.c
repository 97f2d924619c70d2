/* The same work, cut into calls of different lengths. Prints the nanoseconds of each phase, which
 * in a plain build are the right answer. Usage: known_answer STEPS_PER_US US_PER_PHASE. */
#include <stdio.h>
#include <time.h>

#include "workload.h"

#define PHASE(name)                                                                                \
    NOINLINE static void name##_leaf(long steps)                                                   \
    {                                                                                              \
        work(steps);                                                                               \
    }                                                                                              \
    NOINLINE static void name(long calls, long steps)                                              \
    {                                                                                              \
        for (long i = 0; i < calls; i++)                                                           \
            name##_leaf(steps);                                                                    \
    }

PHASE(calls_of_2ns)
PHASE(calls_of_20ns)
PHASE(calls_of_200ns)
PHASE(calls_of_10us)
PHASE(calls_of_100us)
PHASE(calls_of_5ms)

static const struct phase {
    const char *name;
    void (*run)(long calls, long steps);
    long call_ns;
} phases[] = {
    {"calls_of_2ns", calls_of_2ns, 2},          {"calls_of_20ns", calls_of_20ns, 20},
    {"calls_of_200ns", calls_of_200ns, 200},    {"calls_of_10us", calls_of_10us, 10000},
    {"calls_of_100us", calls_of_100us, 100000}, {"calls_of_5ms", calls_of_5ms, 5000000},
};

UNTRACED static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    long steps_per_us = argument(argc, argv, 1, 1000);
    long phase_ns = argument(argc, argv, 2, 20000) * 1000;
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        const struct phase *phase = &phases[i];
        long calls = (phase_ns + phase->call_ns - 1) / phase->call_ns;
        long steps = (phase->call_ns * steps_per_us + 999) / 1000;
        long start_ns = now_ns();
        phase->run(calls, steps);
        printf("%s %ld\n", phase->name, now_ns() - start_ns);
    }
    return EXIT_SUCCESS;
}
