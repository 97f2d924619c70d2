/* One call, which is suspended many times on one thread, and then sleeps on another.
 *
 *     moving_job TURNS */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

static ucontext_t scheduler, fiber;
static char stack[1 << 18];
static long turns;

static void take_turn(void)
{
    swapcontext(&fiber, &scheduler);
}

static void fetch(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

static void job(void)
{
    for (long turn = 0; turn < turns; turn++)
        take_turn();
    fetch();
}

static void *resume(void *unused)
{
    swapcontext(&scheduler, &fiber);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    turns = strtol(argv[argc - 1], NULL, 10);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, job, 0);
    for (long turn = 0; turn < turns; turn++)
        resume(NULL);
    if (getenv("MOVE"))
        return pthread_create(&thread, NULL, resume, NULL) || pthread_join(thread, NULL);
    resume(NULL);
    return 0;
}
