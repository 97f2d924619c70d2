/* Up to 200 functions that share some work equally. The first few can be made slower.
 * Usage: equal_functions STEPS FUNCTIONS [SLOWER_FUNCTIONS PERCENT_SLOWER]. */
#include "workload.h"

enum { ROUNDS = 10 };

#define TEN(each, n)                                                                               \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)        \
        each(n##8) each(n##9)
#define FIFTY(each, n)                                                                             \
    TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4)
#define ALL(each) FIFTY(each, 0) FIFTY(each, 1) FIFTY(each, 2) FIFTY(each, 3)

#define DEFINE(n)                                                                                  \
    NOINLINE static void part_##n(long steps)                                                      \
    {                                                                                              \
        work(steps);                                                                               \
    }
#define LIST(n) part_##n,

ALL(DEFINE)

static void (*const parts[])(long) = {ALL(LIST)};

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 2, 1), slower = argument(argc, argv, 3, 0);
    if (count < 1 || count > (long)(sizeof parts / sizeof *parts))
        return EXIT_FAILURE;
    long steps = argument(argc, argv, 1, 1000000) / count / ROUNDS;
    long slow_steps = steps + steps * argument(argc, argv, 4, 0) / 100;
    for (int round = 0; round < ROUNDS; round++) {
        for (long i = 0; i < count; i++)
            parts[i](i < slower ? slow_steps : steps);
    }
    return EXIT_SUCCESS;
}
