/* Work of several shapes, for the choice of what is timed. */
#include "patching.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>

enum { HOT_CALLS = 3000000, SLOW_CALLS = 400, SLOW_NS = 200000, DESCENTS = 50, DESCENT_DEPTH = 15 };

static volatile long sink;

static long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(long ns)
{
    for (long end = ns ? now_ns() + ns : 0; end && now_ns() < end;)
        sink++;
}

KEPT static void tiny(long ns)
{
    sink++;
    spin(ns);
}

KEPT static void long_enough(void)
{
    spin(20000);
}

static void call_tiny(long calls)
{
    for (long i = 0; i < calls; i++)
        tiny(0);
}

static void beside_longer_calls(void)
{
    for (int i = 0; i < 1000; i++) {
        call_tiny(HOT_CALLS / 1000);
        long_enough();
    }
    TELL_CALLS(tiny, HOT_CALLS);
    TELL_CALLS(long_enough, 1000);
}

/* It makes several times the calls that the budget starts with. */
static void mostly_idle(void)
{
    for (int i = 0; i < 100; i++) {
        call_tiny(4000);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    TELL_CALLS(tiny, 400000);
}

KEPT static void later(long ns)
{
    for (int i = 0; i < SLOW_CALLS; i++) {
        tiny(ns);
        spin(SLOW_NS - ns);
    }
}

static void hot_then(long ns)
{
    call_tiny(HOT_CALLS);
    for (long end = now_ns() + 400000000; now_ns() < end;) {
        tiny(ns);
        spin(SLOW_NS - ns);
    }
    later(ns);
}

static void hot_then_slow(void)
{
    hot_then(SLOW_NS);
}

static void hot_then_rare(void)
{
    hot_then(0);
}

KEPT static void descend(int depth)
{
    for (int i = 0; i < 2 && depth > 0; i++)
        descend(depth - 1);
    sink++;
}

KEPT static void descend_once(void)
{
    descend(DESCENT_DEPTH);
    sink++;
}

static void recursion(void)
{
    for (int i = 0; i < DESCENTS; i++)
        descend_once();
    TELL_CALLS(descend, DESCENTS * ((2L << DESCENT_DEPTH) - 1));
}

enum { THREADS = 48, THREAD_CALLS = 100 };

static void on_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            abort();
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *call_briefly(void *unused)
{
    prctl(PR_SET_NAME, "brief");
    call_tiny(THREAD_CALLS);
    return unused;
}

static void hot_before_threads(void)
{
    long calls = 0;

    for (long end = now_ns() + 300000000; now_ns() < end; calls += HOT_CALLS)
        call_tiny(HOT_CALLS);
    on_threads(call_briefly);
    TELL_CALLS(tiny, calls + THREADS * THREAD_CALLS);
}

static void call_until(long end_ns, long calls)
{
    while (now_ns() < end_ns) {
        call_tiny(calls);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

static void *go_from_hot_to_rare(void *unused)
{
    call_until(now_ns() + 400000000, 10000);
    call_until(now_ns() + 3200000000, 1);
    return unused;
}

static void hot_then_rare_on_threads(void)
{
    on_threads(go_from_hot_to_rare);
}

MAIN(CASE(beside_longer_calls), CASE(mostly_idle), CASE(hot_then_slow), CASE(hot_then_rare),
     CASE(recursion), CASE(hot_before_threads), CASE(hot_then_rare_on_threads))
