/* Calls a tiny leaf very often, beside a function that is slow and rare.
 *
 *     hot ROUNDS [kill|wait]
 *
 * Each round is LEAF_CALLS calls of leaf() and one of slow(). Then it kills itself, or prints a
 * line and waits for its input to end. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef LEAF_STEPS
#define LEAF_STEPS 40
#endif
#ifndef SLOW_STEPS
#define SLOW_STEPS 400000
#endif
#define KEPT __attribute__((noinline))

enum { LEAF_CALLS = 20011 };

static volatile uint64_t sink;

static inline __attribute__((always_inline)) uint64_t work(uint64_t state, int steps)
{
    for (int i = 0; i < steps; i++) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

KEPT uint64_t leaf(uint64_t state)
{
    return work(state ^ sink, LEAF_STEPS);
}

KEPT void slow(void)
{
    sink = work(sink, SLOW_STEPS);
}

KEPT void loop(void)
{
    uint64_t state = sink;

    for (int i = 0; i < LEAF_CALLS; i++)
        state = leaf(state);
    sink = state;
}

KEPT void knows_its_caller(void)
{
    sink += (uintptr_t)__builtin_return_address(0);
}

int main(int argc, char **argv)
{
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        loop();
        slow();
        knows_its_caller();
    }
    if (argc > 2 && strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    if (argc > 2) {
        puts("ready");
        fflush(stdout);
        while (getchar() != EOF)
            continue;
    }
    return 0;
}
