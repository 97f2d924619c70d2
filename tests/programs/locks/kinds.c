/* One wait for each kind of lock, and for each kind of place that a lock can be in. */
#include "turns.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>

pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, timed = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, robust, inheriting;
pthread_mutex_t wrapped = PTHREAD_MUTEX_INITIALIZER, quiet = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER, forked = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
mtx_t standard;
struct {
    long count;
    struct {
        long hits;
        pthread_mutex_t lock;
    } shards[2][3];
} cache;

static pthread_mutex_t *current;
static int is_ready;

/* An optimiser makes tail calls of these releases. */
static NOINLINE void want(void)
{
    pthread_mutex_lock(current);
    pthread_mutex_unlock(current);
}

static NOINLINE void hold(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(current = mutex);
    make_wait(want, mutex);
    pthread_mutex_unlock(mutex);
}

static NOINLINE void hold_twice(void)
{
    pthread_mutex_lock(current = &nested);
    hold(&nested);
    usleep(HOLD_US);
    pthread_mutex_unlock(&nested);
}

static NOINLINE void take(pthread_mutex_t *mutex)
{
    if (pthread_mutex_lock(mutex) != 0)
        abort();
}

static NOINLINE void give(pthread_mutex_t *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* The wrapper's first holds are more than the runtime keeps. */
static NOINLINE void take_many(void)
{
    static pthread_mutex_t many[40];

    for (int i = 0; i < 40; i++)
        take(&many[i]);
    for (int i = 0; i < 40; i++)
        give(&many[i]);
}

static NOINLINE void want_wrapped(void)
{
    take(&wrapped);
    give(&wrapped);
}

static NOINLINE void hold_wrapped(void)
{
    take(&wrapped);
    make_wait(want_wrapped, &wrapped);
    give(&wrapped);
}

static NOINLINE void give_up(void)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    if (pthread_mutex_clocklock(&timed, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT)
        abort();
}

static NOINLINE void outlast(void)
{
    if (pthread_mutex_trylock(&timed) != 0)
        abort();
    start_waiter(give_up);
    join_waiter();
    pthread_mutex_unlock(&timed);
}

static NOINLINE void want_to_write(void)
{
    pthread_rwlock_wrlock(&table);
    pthread_rwlock_unlock(&table);
}

static NOINLINE void hold_to_read(void)
{
    pthread_rwlock_rdlock(&table);
    make_wait(want_to_write, &table);
    pthread_rwlock_unlock(&table);
}

static NOINLINE void want_standard(void)
{
    mtx_timedlock(&standard, &(struct timespec){.tv_sec = time(NULL) + 3600});
    mtx_unlock(&standard);
}

static NOINLINE void hold_standard(void)
{
    mtx_lock(&standard);
    make_wait(want_standard, &standard);
    mtx_unlock(&standard);
}

static NOINLINE void consume(void)
{
    pthread_mutex_lock(&guard);
    while (!is_ready)
        pthread_cond_wait(&ready, &guard);
    pthread_mutex_unlock(&guard);
}

static NOINLINE void produce(void)
{
    pthread_mutex_lock(&guard);
    is_ready = 1;
    pthread_cond_signal(&ready);
    keep_waiting(&guard);
    pthread_mutex_unlock(&guard);
}

static NOINLINE void open_account(pthread_mutex_t *mutex)
{
    pthread_mutex_init(mutex, NULL);
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
}

static void contend(pthread_mutex_t *mutex)
{
    hold(mutex);
    join_waiter();
}

static void contend_special(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int),
                            int value)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    set(&attributes, value);
    pthread_mutex_init(mutex, &attributes);
    contend(mutex);
}

int main(int count, char **words)
{
    static pthread_mutex_t local = PTHREAD_MUTEX_INITIALIZER;
    void (*const holders[])(void) = {hold_twice, hold_wrapped, hold_wrapped, hold_to_read,
                                     hold_standard};
    pthread_mutex_t *account = malloc(sizeof(pthread_mutex_t));

    if (count > 1 && strcmp(words[1], "killed") == 0) {
        pthread_mutex_lock(current = &plain);
        make_wait(want, &plain);
        raise(SIGKILL);
    }
    take_many();
    mtx_init(&standard, mtx_timed);
    for (size_t i = 0; i < sizeof holders / sizeof *holders; i++) {
        holders[i]();
        join_waiter();
    }
    for (int i = 0; i < 3; i++)
        contend(&plain);
    contend(&local);
    contend(&cache.shards[1][2].lock);
    contend_special(&robust, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    contend_special(&inheriting, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
    outlast();
    open_account(account);
    contend(account);
    free(account);
    open_account(&quiet);
    make_wait(consume, &ready);
    produce();
    join_waiter();
    if (fork() == 0) {
        contend(&forked);
        exit(0);
    }
    wait(NULL);
    return 0;
}
