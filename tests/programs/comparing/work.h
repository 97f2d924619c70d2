#pragma once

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
