/* Threads in great numbers, with little room, and at the edges of their lives. */
#include "../scenario.h"

#include <limits.h>
#include <sched.h>

enum { CROWD = 1000, SMALL_STACK_BYTES = 64 << 10 };

static void *brief(void *argument)
{
    steps(3);
    return argument;
}

static void *busy(void *argument)
{
    steps(MANY);
    return argument;
}

static void ten_thousand_short_threads(void)
{
    for (int i = 0; i < 1000; i++)
        run_threads(brief, 10);
}

static pthread_barrier_t barrier;

static void *idle(void *argument)
{
    step();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    step();
    return argument;
}

/* While all its threads are alive, it waits for the end of its input. */
static void thousand_threads_at_once(void)
{
    static pthread_t threads[CROWD];
    pthread_barrier_init(&barrier, NULL, CROWD + 1);
    for (int i = 0; i < CROWD; i++)
        threads[i] = start_thread_with_stack(idle, SMALL_STACK_BYTES);
    pthread_barrier_wait(&barrier);
    puts("waiting");
    REQUIRE(fgetc(stdin) == EOF);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < CROWD; i++)
        join(threads[i]);
}

static void sixteen_busy_threads(void)
{
    run_threads(busy, 16);
}

static void *use_half_the_stack(void *argument)
{
    volatile char room[PTHREAD_STACK_MIN / 2];
    room[0] = 0;
    busy(argument);
    return room[0] ? NULL : argument;
}

static void smallest_stack(void)
{
    join(start_thread_with_stack(use_half_the_stack, PTHREAD_STACK_MIN));
}

static pthread_key_t key;

/* Asks to be called again, so it runs in every round of destructors, the last one too. */
static void destroy_data(void *data)
{
    steps(1000);
    pthread_setspecific(key, data);
}

static void *own_data(void *argument)
{
    pthread_setspecific(key, &key);
    return argument;
}

static void thread_data_destructors(void)
{
    pthread_key_create(&key, destroy_data);
    for (int i = 0; i < 5; i++)
        run_threads(own_data, 4);
}

static void *outlive(void *main_thread)
{
    join((pthread_t)main_thread);
    LINGER();
    run_threads(busy, 1);
    puts("the last thread ends");
    return NULL;
}

static void main_leaves_by_pthread_exit(void)
{
    atexit(step);
    steps(MANY);
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *never_end(void *argument)
{
    steps(1000);
    pthread_barrier_wait(&barrier);
    for (;;)
        pause();
    return argument;
}

static void threads_alive_at_exit(void)
{
    pthread_barrier_init(&barrier, NULL, 5);
    for (int i = 0; i < 4; i++)
        start_thread(never_end, NULL);
    pthread_barrier_wait(&barrier);
}

static _Atomic long steps_done;

static void *never_rest(void *argument)
{
    for (;; steps_done++)
        step();
    return argument;
}

static void threads_busy_at_exit(void)
{
    start_thread(never_rest, NULL);
    while (steps_done < MANY)
        sleep_ns(NS_PER_MS);
    tell_calls("step", steps_done, LONG_MAX);
}

static void *rename_self(void *argument)
{
    pthread_setname_np(pthread_self(), "before");
    step();
    pthread_setname_np(pthread_self(), "after \"quoted\"");
    return argument;
}

static void names_change(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    run_threads(rename_self, 1);
    pthread_t thread = start_thread(never_end, NULL);
    pthread_barrier_wait(&barrier);
    pthread_setname_np(thread, "named by main");
}

UNTRACED static void *watch_errno(void *argument)
{
    for (int i = 1; i <= MANY; i++) {
        if (i % 10000 == 0)
            sleep_ns(NS_PER_MS);
        *(volatile int *)&errno = i;
        step();
        REQUIRE(*(volatile int *)&errno == i);
    }
    return argument;
}

static void errno_is_kept(void)
{
    run_threads(watch_errno, 2);
}

__attribute__((noinline)) static void fill_ring(void)
{
    steps(MANY);
}

/* No other thread runs on this core unless this one sleeps. */
static void real_time_thread(void)
{
    PRIVILEGED(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}));
    fill_ring();
}

static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        step();
}

static void *go_deep(void *argument)
{
    descend(1000000);
    LINGER();
    return argument;
}

static void million_frames(void)
{
    join(start_thread_with_stack(go_deep, 256 << 20));
}

MAIN(CASE(ten_thousand_short_threads), CASE(thousand_threads_at_once), CASE(sixteen_busy_threads),
     CASE(smallest_stack), CASE(thread_data_destructors), CASE(main_leaves_by_pthread_exit),
     CASE(threads_alive_at_exit), CASE(threads_busy_at_exit), CASE(names_change),
     CASE(errno_is_kept), CASE(real_time_thread), CASE(million_frames))
