/* Two coroutines run the same function, and each of its calls is suspended several times. */
#include <ucontext.h>

enum { COROUTINES = 2, JOBS = 300, TURNS_PER_JOB = 3, STEPS = 200, STACK_BYTES = 1 << 18 };

static ucontext_t scheduler, contexts[COROUTINES];
static char stacks[COROUTINES][STACK_BYTES];
static volatile int sink;

static void step(void)
{
    sink++;
}

static void job(int self)
{
    for (int turn = 0; turn < TURNS_PER_JOB; turn++) {
        for (int i = 0; i < STEPS; i++)
            step();
        swapcontext(&contexts[self], &scheduler);
    }
}

static void work(int self)
{
    for (int i = 0; i < JOBS; i++)
        job(self);
}

int main(void)
{
    for (int i = 0; i < COROUTINES; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        contexts[i].uc_link = &scheduler;
        makecontext(&contexts[i], (void (*)(void))work, 1, i);
    }
    for (int turn = 0; turn < (JOBS * TURNS_PER_JOB + 1) * COROUTINES; turn++)
        swapcontext(&scheduler, &contexts[turn % COROUTINES]);
    return 0;
}
