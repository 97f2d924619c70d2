/* Calls the same functions from within `request` and from outside it. Each argument is one of:
 *
 *     mixed    recursion, a region, marks, a thread, a fiber and a child
 *     hot      millions of tiny calls, a quarter of them within `request` */
#include <dwell.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { ROUNDS = 400, LEAF_CALLS = 10007 };

static volatile int sink;
static ucontext_t scheduler, fiber;

KEPT void leaf(void)
{
    sink++;
}

KEPT void outside(void)
{
    dwell_mark("outside");
    leaf();
    sink++;
}

KEPT void helper(void (*then)(void))
{
    leaf();
    then();
    sink++;
}

KEPT void request(void (*then)(void))
{
    helper(then);
    sink++;
}

KEPT void nest(void)
{
    DWELL_REGION("nested");

    dwell_mark("inside");
    request(leaf);
}

KEPT void start_request(void)
{
    request(nest);
    sink++;
}

KEPT void *run_thread(void *unused)
{
    outside();
    request(leaf);
    return unused;
}

KEPT void pause_fiber(void)
{
    swapcontext(&fiber, &scheduler);
    leaf();
    sink++;
}

KEPT void run_fiber(void)
{
    request(pause_fiber);
    outside();
    sink++;
}

KEPT void in_child(void)
{
    sink++;
}

KEPT void start_child(void)
{
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);
}

KEPT void run_mixed(void)
{
    static char stack[1 << 18];
    pthread_t thread;

    helper(start_request);
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);

    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = sizeof stack;
    fiber.uc_link = &scheduler;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&scheduler, &fiber);
    outside();
    swapcontext(&scheduler, &fiber);

    request(start_child);
    sink++;
}

KEPT void call_leaves(void)
{
    for (int i = 0; i < LEAF_CALLS; i++)
        leaf();
}

KEPT void run_hot(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        request(call_leaves);
        for (int i = 0; i < 3; i++)
            call_leaves();
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        (strcmp(argv[i], "hot") == 0 ? run_hot : run_mixed)();
    return 0;
}
