/* Calls a trivial function of libc. Build with -fno-builtin. Usage: library_calls CALLS. */
#include "workload.h"

int main(int argc, char **argv)
{
    long calls = argument(argc, argv, 1, 1);
    for (long i = 0; i < calls; i++) {
        volatile long magnitude = labs(-i);
        (void)magnitude;
    }
    return EXIT_SUCCESS;
}
