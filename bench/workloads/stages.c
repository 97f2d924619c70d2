/* Ten functions with a tenth of the time each. stage_3 can be made slower.
 * Usage: stages STEPS_PER_CALL [PERCENT_SLOWER]. */
#include "workload.h"

enum { ROUNDS = 100 };

#define STAGE(n)                                                                                   \
    NOINLINE static void stage_##n(long steps)                                                     \
    {                                                                                              \
        work(steps);                                                                               \
    }

STAGE(0)
STAGE(1)
STAGE(2)
STAGE(3)
STAGE(4)
STAGE(5)
STAGE(6)
STAGE(7)
STAGE(8)
STAGE(9)

int main(int argc, char **argv)
{
    static void (*const stages[])(long) = {stage_0, stage_1, stage_2, stage_3, stage_4,
                                           stage_5, stage_6, stage_7, stage_8, stage_9};
    long steps = argument(argc, argv, 1, 1000);
    long slow_steps = steps + steps * argument(argc, argv, 2, 0) / 100;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sizeof stages / sizeof *stages; i++)
            stages[i](stages[i] == stage_3 ? slow_steps : steps);
    }
    return EXIT_SUCCESS;
}
