/* What the synthetic workloads share. None of it is traced.
 *
 * Work is a fixed number of steps, never a fixed time: a function that watched the clock would hide
 * the tracer's cost by doing less. */
#pragma once

#include <stdlib.h>

#define UNTRACED __attribute__((no_instrument_function))
#define NOINLINE __attribute__((noinline))

/* Each step waits for the last, so the time of a step does not depend on the loop's alignment. */
UNTRACED static inline void work(long steps)
{
    static __thread unsigned long state = 3;
    unsigned long value = state;
    for (long i = 0; i < steps; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
    state = value;
}

UNTRACED static inline long argument(int argc, char **argv, int index, long fallback)
{
    return index < argc ? strtol(argv[index], NULL, 10) : fallback;
}
