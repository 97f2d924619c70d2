/* A library. -DWORK=name names its inner function. */
#include "patching.h"

#ifndef WORK
#define WORK work
#endif

KEPT static int WORK(int value)
{
    return value * 12345 + (int)__func__[0];
}

int plugin_run(int rounds)
{
    int sum = 0;

    for (int i = 0; i < rounds; i++)
        sum ^= WORK(i);
    return sum;
}
