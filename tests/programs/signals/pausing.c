/* Pauses and resumes while signal handlers interrupt the hooks of another thread. */
#include "../scenario.h"

#include <dwell.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/time.h>

enum { ROUNDS = 2000, PERIOD_US = 40, HANDLER_CALLS = 20 };

static atomic_bool must_stop;

#define LEAF(name)                                                                                 \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        __asm__ volatile("");                                                                      \
    }
LEAF(in_handler)
LEAF(in_inner)
LEAF(in_outer)

static void handler(int signal)
{
    (void)signal;
    for (int i = 0; i < HANDLER_CALLS; i++)
        in_handler();
}

__attribute__((noinline)) static void inner(void)
{
    in_inner();
}

__attribute__((noinline)) static void outer(void)
{
    inner();
    in_outer();
}

static void *spin(void *argument)
{
    while (!must_stop)
        outer();
    return argument;
}

int main(void)
{
    const struct itimerval often = {{0, PERIOD_US}, {0, PERIOD_US}};
    pthread_t thread;
    sigset_t all;

    REQUIRE(signal(SIGALRM, handler) != SIG_ERR);
    thread = start_thread(spin, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        dwell_pause();
        sleep_ns(PERIOD_US * 500LL);
        dwell_resume();
        sleep_ns(PERIOD_US * 500LL);
    }
    must_stop = true;
    join(thread);
    return 0;
}
