/* Prints what the lock functions return in the odd cases, which tracing must not change. */
#include "turns.h"

#include <errno.h>
#include <threads.h>
#include <time.h>

#define SHOW(call) (errno = 77, show(#call, (call)))

#ifdef __x86_64__
/* The oldest version keeps only a pointer in the condition. */
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
int old_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *deadline);
#endif

static const struct timespec past = {1, 0}, invalid = {1, -1};
static pthread_mutex_t mutex;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void show(const char *call, int result)
{
    printf("%s = %d, errno %d\n", call, result, errno);
}

/* Some programs compare a lock with its initialiser, or save it with their data. */
static int sum_bytes(const void *lock, size_t bytes)
{
    int sum = 0;

    while (bytes-- > 0)
        sum += ((const unsigned char *)lock)[bytes];
    return sum;
}

static void make(int type, int robustness, int protocol)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    SHOW(pthread_mutex_init(&mutex, &attributes));
}

static void die_holding(void)
{
    SHOW(pthread_mutex_lock(&mutex));
}

static void try_mutex(int type, int robustness, int protocol)
{
    make(type, robustness, protocol);
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &past));
    SHOW(pthread_mutex_timedlock(&mutex, &invalid));
    SHOW(pthread_mutex_trylock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, &past));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &invalid));
    SHOW(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &past));
    if (type != PTHREAD_MUTEX_NORMAL)
        SHOW(pthread_mutex_lock(&mutex));
    for (int i = 0; i < (type == PTHREAD_MUTEX_NORMAL ? 1 : 5); i++)
        SHOW(pthread_mutex_unlock(&mutex));
    SHOW(sum_bytes(&mutex, sizeof mutex));
    if (robustness == PTHREAD_MUTEX_ROBUST) {
        start_waiter(die_holding);
        join_waiter();
        SHOW(pthread_mutex_lock(&mutex));
        SHOW(pthread_mutex_unlock(&mutex));
        SHOW(pthread_mutex_lock(&mutex));
        SHOW(pthread_mutex_lock(&mutex));
    }
    SHOW(pthread_mutex_destroy(&mutex));
}

static void try_rwlock(void)
{
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

    SHOW(pthread_rwlock_timedrdlock(&rwlock, &invalid));
    SHOW(pthread_rwlock_clockwrlock(&rwlock, CLOCK_BOOTTIME, &past));
    SHOW(pthread_rwlock_timedwrlock(&rwlock, &past));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    SHOW(pthread_rwlock_tryrdlock(&rwlock));
    SHOW(pthread_rwlock_unlock(&rwlock));
    /* These are more holds than the runtime keeps. */
    for (int i = 0; i < 40; i++)
        SHOW(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &past));
    SHOW(pthread_rwlock_timedwrlock(&rwlock, &past));
    for (int i = 0; i < 40; i++)
        SHOW(pthread_rwlock_unlock(&rwlock));
    SHOW(pthread_rwlock_trywrlock(&rwlock));
    SHOW(pthread_rwlock_unlock(&rwlock));
    SHOW(sum_bytes(&rwlock, sizeof rwlock));
}

static void try_c11(void)
{
    mtx_t lock;
    cnd_t change;

    mtx_init(&lock, mtx_timed);
    cnd_init(&change);
    SHOW(mtx_lock(&lock));
    SHOW(mtx_trylock(&lock));
    SHOW(mtx_timedlock(&lock, &past));
    SHOW(mtx_timedlock(&lock, &invalid));
    SHOW(cnd_timedwait(&change, &lock, &past));
    SHOW(cnd_broadcast(&change));
    SHOW(mtx_unlock(&lock));
}

static void unlock(void *lock)
{
    SHOW(pthread_mutex_unlock(lock));
}

static void wait_for_ever(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(0);
}

int main(void)
{
    const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK};

    for (int i = 0; i < 12; i++)
        try_mutex(types[i % 3], i / 3 % 2 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED,
                  i / 6 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
    try_rwlock();
    try_c11();
    make(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    make_wait(wait_for_ever, &condition);
    pthread_cancel(waiter);
    join_waiter();
    SHOW(pthread_mutex_trylock(&mutex));
#ifdef __x86_64__
    unsigned long old[6] = {0, ~0UL, ~0UL, ~0UL, ~0UL, ~0UL};

    SHOW(old_timedwait(old, &mutex, &past));
    SHOW(old[0] > 4096 && (old[1] & old[2] & old[3] & old[4] & old[5]) == ~0UL);
#endif
    return 0;
}
