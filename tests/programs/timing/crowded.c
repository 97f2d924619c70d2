/* Runs on one core, beside a process that does nothing but compete for it. */
#include "../scenario.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { RUN_NS = 600 * NS_PER_MS, WORK_NS = 60000, TINY_CALLS = 3000, HOLD_NS = 2 * NS_PER_MS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_done;

UNTRACED static void start_rival(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (long long end_ns = read_clock_ns(CLOCK_MONOTONIC) + RUN_NS;
         read_clock_ns(CLOCK_MONOTONIC) < end_ns;)
        continue;
    _exit(0);
}

UNTRACED static void repeat(void (*body)(void))
{
    long long end_ns = read_clock_ns(CLOCK_MONOTONIC) + RUN_NS;

    while (read_clock_ns(CLOCK_MONOTONIC) < end_ns)
        body();
}

__attribute__((noinline)) static void work(void)
{
    for (long long end_ns = read_clock_ns(CLOCK_MONOTONIC) + WORK_NS;
         read_clock_ns(CLOCK_MONOTONIC) < end_ns;)
        continue;
}

UNTRACED static void mix(void)
{
    steps(TINY_CALLS);
    work();
}

UNTRACED static void tiny(void)
{
    steps(TINY_CALLS);
}

static void only_tiny(void)
{
    start_rival();
    repeat(tiny);
}

/* The CPU clock is read after each long call, and that is where the kernel ends a turn. */
static void tiny_and_large(void)
{
    start_rival();
    repeat(mix);
}

__attribute__((noinline)) static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

__attribute__((noinline)) static void take_lock_by_yielding(void)
{
    while (pthread_mutex_trylock(&lock) != 0)
        sched_yield();
}

UNTRACED static void *hold_often(void *argument)
{
    while (!is_done) {
        pthread_mutex_lock(&lock);
        sleep_ns(HOLD_NS * 5LL);
        pthread_mutex_unlock(&lock);
        sleep_ns(HOLD_NS);
    }
    return argument;
}

/* Adds up the calls that found the lock held, and so took long. */
UNTRACED static void contend(void (*take)(void), const char *name)
{
    pthread_t holder = start_thread(hold_often, NULL);
    long long end_ns = read_clock_ns(CLOCK_MONOTONIC) + RUN_NS, waited_ns = 0;

    start_rival();
    while (read_clock_ns(CLOCK_MONOTONIC) < end_ns) {
        if (pthread_mutex_trylock(&lock) == 0) {
            pthread_mutex_unlock(&lock);
            take();
        } else {
            waited_ns -= read_clock_ns(CLOCK_MONOTONIC) - read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
            take();
            waited_ns += read_clock_ns(CLOCK_MONOTONIC) - read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        }
        pthread_mutex_unlock(&lock);
        steps(10);
    }
    is_done = 1;
    join(holder);
    tell("@ waited %s %lld\n", name, waited_ns);
}

static void blocking(void)
{
    contend(take_lock, "take_lock");
}

static void yielding(void)
{
    contend(take_lock_by_yielding, "take_lock_by_yielding");
}

static void sleeping(void)
{
    sleep_ns(RUN_NS / 4);
}

MAIN(CASE(only_tiny), CASE(tiny_and_large), CASE(blocking), CASE(yielding), CASE(sleeping))
