/* Spends its time in calls too short to time: five functions, of which tenth() takes a tenth of the
 * program, and memcpy(). A round takes ten times as long as STEPS steps of work().
 *
 * Usage: tiny_functions ROUNDS STEPS COPIES [tenth|memcpy|all PERCENT_SLOWER]
 *
 * COPIES is the number of calls of memcpy() in a thousand rounds. */
#include "workload.h"

#include <string.h>

enum { BLOCKS = 100, COPY_BYTES = 4096 };

#define DEFINE(name)                                                                               \
    __attribute__((noipa)) static unsigned long name(unsigned long value, long steps)              \
    {                                                                                              \
        for (long i = 0; i < steps; i++) {                                                         \
            value *= value;                                                                        \
            __asm__ volatile("" : "+r"(value));                                                    \
        }                                                                                          \
        return value;                                                                              \
    }

DEFINE(tenth)
DEFINE(other_1)
DEFINE(other_2)
DEFINE(other_3)
DEFINE(other_4)

__attribute__((noipa)) static void compute(long rounds, long tenth_steps, long other_steps)
{
    unsigned long value = 3;

    for (long i = 0; i < rounds; i++) {
        value = tenth(value, tenth_steps);
        value = other_1(value, other_steps);
        value = other_2(value, other_steps);
        value = other_3(value, other_steps);
        value = other_4(value, other_steps);
    }
}

__attribute__((noipa)) static void copy(long copies, size_t bytes)
{
    static _Alignas(64) char from[COPY_BYTES], to[COPY_BYTES];

    for (long i = 0; i < copies; i++) {
        memcpy(to, from, bytes);
        __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
    }
}

/* A whole number for one block, such that its mean over the blocks is `percent` of `amount`. */
static inline long part_of(long amount, long percent, long block)
{
    return amount * percent * (block + 1) / 100 - amount * percent * block / 100;
}

int main(int argc, char **argv)
{
    long rounds = argument(argc, argv, 1, 1000000) / BLOCKS, steps = argument(argc, argv, 2, 10);
    long copies = rounds * argument(argc, argv, 3, 1000) / 1000;
    const char *which = argc > 4 ? argv[4] : "";
    long slower = 100 + argument(argc, argv, 5, 0), all = strcmp(which, "all") == 0 ? slower : 100;

    for (long block = 0; block < BLOCKS; block++) {
        compute(rounds, part_of(steps, strcmp(which, "tenth") == 0 ? slower : all, block),
                part_of(steps, all * 3 / 2, block));
        copy(part_of(copies, strcmp(which, "memcpy") == 0 ? slower : all, block), COPY_BYTES);
    }
    return EXIT_SUCCESS;
}
