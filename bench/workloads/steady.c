/* Calls of one length. Usage: steady CALLS [STEPS_PER_CALL]. */
#include "workload.h"

NOINLINE static void step(long steps)
{
    work(steps);
}

int main(int argc, char **argv)
{
    long calls = argument(argc, argv, 1, 1);
    long steps = argument(argc, argv, 2, 1);
    for (long i = 0; i < calls; i++)
        step(steps);
    return EXIT_SUCCESS;
}
