/* More calls, marks and depth than a timeline can hold. */
#include <dwell.h>
#include <time.h>

enum { ROUNDS = 20000, STEPS = 50, NAPS = 200, DEPTH = 300 };

static void step(void)
{
}

static void round_of_steps(void)
{
    dwell_mark("round");
    for (int i = 0; i < STEPS; i++)
        step();
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        nap();
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        round_of_steps();
        if (i % (ROUNDS / NAPS) == 0)
            nap();
    }
    descend(DEPTH);
    return 0;
}
