/* Calls a trivial function of two integers. Usage: two_integers CALLS. */
#include "workload.h"

static volatile long sum;

void add(int left, long right);

__attribute__((noipa)) void add(int left, long right)
{
    sum = left + right;
}

int main(int argc, char **argv)
{
    long calls = argument(argc, argv, 1, 1);
    for (long i = 0; i < calls; i++)
        add((int)(i % 1000), i * 7919);
    return EXIT_SUCCESS;
}
