/* A function that is mostly hooks. Usage: tiny STEPS. */
#include "work.h"

#include <stdlib.h>

NOINLINE static void tiny(long steps)
{
    unsigned long value = 3;

    for (long i = 0; i < steps; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

int main(int argc, char **argv)
{
    long steps = strtol(argv[argc - 1], NULL, 10);

    for (int i = 0; i < 300000; i++)
        tiny(steps);
    return 0;
}
