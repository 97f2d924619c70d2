/* Tiny functions with known callers. They are only counted, so no event says who called them. */
#include "sampling.h"

static volatile unsigned long sink;

KEPT static void shared(int steps)
{
    sink++;
    for (int step = 0; step < steps; step++)
        sink = sink * 3 + 1;
}

KEPT static void always_timed(void)
{
    sink++;
}

/* It makes three quarters of the calls of shared(), but those take little of its time. */
KEPT static void often(void)
{
    shared(1);
    sink++;
}

KEPT static void seldom(int is_special)
{
    shared(60);
    if (is_special)
        always_timed();
    sink++;
}

/* Its call is timed, since it is the first. */
KEPT static void early(void)
{
    shared(1);
    sink++;
}

static void early_and_often(void)
{
    early();
    FOR_CPU_MS(50)
    for (int i = 0; i < 1000; i++)
        often();
}

static void split(void)
{
    int rounds = 0;

    FOR_CPU_MS(200)
    for (int i = 0; i < 1000; i++, rounds++) {
        often();
        often();
        often();
        seldom(i == 0);
    }
    tell("@ rounds split %d\n", rounds);
}

/* Both end in a tail call: one into libc, and one within the module. */
KEPT static const void *to_library(size_t bytes)
{
    sink++;
    return memchr(haystack, needle, bytes);
}

KEPT static void to_shared(int steps)
{
    sink++;
    shared(steps);
}

static void tail_calls(void)
{
    FOR_CPU_MS(200)
    for (int i = 0; i < 1000; i++) {
        found = to_library(8192 + sink % 2);
        to_shared(40 + (int)(sink % 2));
    }
}

MAIN(CASE(early_and_often), CASE(split), CASE(tail_calls))
