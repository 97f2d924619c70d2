#pragma once

#include <time.h>

#define UNTRACED __attribute__((no_instrument_function))
#define NOINLINE __attribute__((noinline))

/* A unit takes about 0.1 ms. Each step waits for the last, so other load hardly changes that. */
UNTRACED static inline void work(long units)
{
    unsigned long value = 3;

    for (long i = 0; i < units * 100000; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

UNTRACED static inline long cpu_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Takes that much CPU time, whatever the speed of the machine. */
UNTRACED static inline void spend_us(long us)
{
    for (long end = cpu_us() + us; cpu_us() < end;)
        continue;
}
