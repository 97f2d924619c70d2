/* Exceptions leave counted calls, samples and calls within samples. */
#include "own_counts.h"

COUNTED void thrower(long number, int depth)
{
    add(THROWER, 1);
    leaf();
    if (depth > 0)
        thrower(number, depth - 1);
    else if (number % 101 == 0)
        throw number;
    __asm__ volatile("");
}

int main()
{
    for (long i = 0; i < 500000; i++) {
        try {
            thrower(i, (int)(i % 4));
        } catch (long) {
            work(3);
        }
    }
}
