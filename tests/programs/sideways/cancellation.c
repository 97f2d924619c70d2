/* Threads that end inside their callees. */
#include "../scenario.h"

#include <semaphore.h>

static pthread_key_t key;
static sem_t blocked;

static void destroy_data(void *data)
{
    REQUIRE(data == &key);
    LINGER();
}

static void clean_up(void *unused)
{
    (void)unused;
    step();
}

static void by_pthread_exit(void)
{
    pthread_exit(&key);
}

static void await_cancellation(void)
{
    sem_post(&blocked);
    pause();
}

static void (*volatile leave)(void);

static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leave();
}

static void *worker(void *argument)
{
    pthread_setspecific(key, &key);
    pthread_cleanup_push(clean_up, NULL);
    descend(3);
    pthread_cleanup_pop(0);
    return argument;
}

UNTRACED static pthread_t start_worker(void (*way_out)(void))
{
    sem_init(&blocked, 0, 0);
    pthread_key_create(&key, destroy_data);
    leave = way_out;
    return start_thread(worker, NULL);
}

static void pthread_exit_in_callee(void)
{
    REQUIRE(join(start_worker(by_pthread_exit)) == &key);
    LINGER();
}

static void cancel_blocked_thread(void)
{
    pthread_t thread = start_worker(await_cancellation);
    sem_wait(&blocked);
    pthread_cancel(thread);
    REQUIRE(join(thread) == PTHREAD_CANCELED);
    LINGER();
}

/* A cancellation point anywhere in the hooks would end the thread before its last step. */
UNTRACED static void *step_while_cancelled(void *argument)
{
    pthread_cancel(pthread_self());
    steps(MANY);
    pthread_testcancel();
    return argument;
}

static void hooks_are_no_cancellation_points(void)
{
    REQUIRE(join(start_thread(step_while_cancelled, NULL)) == PTHREAD_CANCELED);
}

static volatile long steps_done;

static void *step_until_cancelled(void *argument)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&blocked);
    for (;; steps_done++)
        step();
    return argument;
}

static void cancel_inside_hook(void)
{
    enum { THREADS = 10 };
    sem_init(&blocked, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread = start_thread(step_until_cancelled, NULL);
        sem_wait(&blocked);
        sleep_ns(NS_PER_MS);
        pthread_cancel(thread);
        REQUIRE(join(thread) == PTHREAD_CANCELED);
    }
    tell_calls("step", steps_done, steps_done + THREADS);
}

MAIN(CASE(pthread_exit_in_callee), CASE(cancel_blocked_thread),
     CASE(hooks_are_no_cancellation_points), CASE(cancel_inside_hook))
