/* Threads with more than one stack. */
#include "../scenario.h"

#include <ucontext.h>

enum { COROUTINES = 100, STACK_BYTES = 64 << 10 };

static ucontext_t scheduler, contexts[COROUTINES];
static _Alignas(16) char stacks[COROUTINES][STACK_BYTES];
static int running;

UNTRACED static void prepare(int index, void (*body)(void))
{
    getcontext(&contexts[index]);
    contexts[index].uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = STACK_BYTES};
    contexts[index].uc_link = &scheduler;
    makecontext(&contexts[index], body, 0);
}

static void resume(int index)
{
    running = index;
    swapcontext(&scheduler, &contexts[index]);
}

static void yield(void)
{
    swapcontext(&contexts[running], &scheduler);
}

static void slow_coroutine(void)
{
    yield();
    LINGER();
    yield();
    LINGER();
}

static void quick_coroutine(void)
{
    step();
    yield();
    step();
    yield();
}

static void afterwards(void)
{
    LINGER();
}

static void suspended_coroutine_is_not_charged(void)
{
    prepare(0, slow_coroutine);
    prepare(1, quick_coroutine);
    for (int turn = 0; turn < 6; turn++)
        resume(turn % 2);
    afterwards();
}

static void many_coroutines(void)
{
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < COROUTINES; i++)
            prepare(i, quick_coroutine);
        for (int turn = 0; turn < 3 * COROUTINES; turn++)
            resume(turn % COROUTINES);
    }
    afterwards();
}

static void abandoned_coroutine(void)
{
    for (int round = 0; round < 2; round++) {
        prepare(0, quick_coroutine);
        resume(0);
    }
    afterwards();
}

static void go_back(void)
{
    setcontext(&scheduler);
}

static void setcontext_as_a_jump(void)
{
    static volatile int arrivals;
    getcontext(&scheduler);
    if (++arrivals == 1)
        go_back();
    afterwards();
}

static void *resume_elsewhere(void *argument)
{
    resume(0);
    return argument;
}

static void coroutine_moves_between_threads(void)
{
    prepare(0, quick_coroutine);
    resume(0);
    run_threads(resume_elsewhere, 1);
    resume(0);
}

#ifdef __x86_64__
enum { SAVED_REGISTERS = 6 };

void switch_stack(void **from, void *to);
__asm__(".pushsection .text; .globl switch_stack; switch_stack:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "ret; .popsection");

static void *thread_position, *fiber_position;

static void leave_fiber(void)
{
    switch_stack(&fiber_position, thread_position);
}

static void enter_fiber(void)
{
    switch_stack(&thread_position, fiber_position);
}

static void fiber(void)
{
    /* The counter keeps the loop out of the first instructions, where a patch goes. */
    for (volatile int turn = 0;; turn++) {
        step();
        leave_fiber();
    }
}

static void stacks_switched_by_hand(void)
{
    void **return_address = (void **)stacks[1] - 2;
    *return_address = (void *)fiber;
    fiber_position = return_address - SAVED_REGISTERS;
    for (int i = 0; i < 100; i++)
        enter_fiber();
}
#else
static void stacks_switched_by_hand(void)
{
    give_up("the stack switch is written for x86-64", EXIT_SKIP);
}
#endif

MAIN(CASE(suspended_coroutine_is_not_charged), CASE(many_coroutines), CASE(abandoned_coroutine),
     CASE(setcontext_as_a_jump), CASE(coroutine_moves_between_threads),
     CASE(stacks_switched_by_hand))
