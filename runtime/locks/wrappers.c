/* A lock is first tried. If that works, the thread only notes its hold, and nothing is recorded. */
#include "locks/wrappers.h"

#include "locks/events.h"
#include "locks/glibc.h"
#include "locks/holds.h"
#include "locks/waiters.h"

#include <threads.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* clang-format off */
#define LOCK_FUNCTIONS(X)                                                                          \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock)                      \
    X(pthread_mutex_clocklock) X(pthread_mutex_unlock)                                             \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock)             \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock)             \
    X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock) X(pthread_rwlock_unlock)           \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)                       \
    X(pthread_cond_signal) X(pthread_cond_broadcast)                                               \
    X(mtx_lock) X(mtx_trylock) X(mtx_timedlock) X(mtx_unlock)                                      \
    X(cnd_wait) X(cnd_timedwait) X(cnd_signal) X(cnd_broadcast)
/* clang-format on */

#define REAL_MEMBER(name) __typeof__(name) *(name);
static INHERITED struct {
    LOCK_FUNCTIONS(REAL_MEMBER)
} real;

/* The registers of the frame that has called the wrapper. */
#define CALLER                                                                                     \
    ((struct arch_registers){arch_plain_address((uintptr_t)__builtin_return_address(0)),           \
                             (uintptr_t)__builtin_dwarf_cfa(),                                     \
                             *(const uintptr_t *)__builtin_frame_address(0), 0})

enum access { MUTEX, READING, WRITING };

struct deadline {
    clockid_t clock;
    const struct timespec *time;
};

ALWAYS_INLINE bool is_taken(int result)
{
    return likely(result == 0) || result == EOWNERDEAD;
}

static enum dwell_lock_op ending_of(int result)
{
    if (is_taken(result))
        return DWELL_LOCK_ACQUIRED;
    return result == ETIMEDOUT ? DWELL_LOCK_TIMED_OUT : DWELL_LOCK_FAILED;
}

/* glibc's trylock leaves a robust mutex locked when it finds that it cannot be recovered. */
static __attribute__((noinline)) int try_robust(pthread_mutex_t *mutex)
{
    int result = real.pthread_mutex_timedlock(mutex, &(const struct timespec){.tv_sec = -1});

    return result == ETIMEDOUT ? EBUSY : result;
}

/* Gives what the blocking call would, or EBUSY if that may have to wait. */
ALWAYS_INLINE int attempt(enum access access, void *lock)
{
    if (access != MUTEX)
        return (access == READING ? real.pthread_rwlock_tryrdlock
                                  : real.pthread_rwlock_trywrlock)(lock);
    if (unlikely((mutex_kind(lock) & (MUTEX_IS_ROBUST | MUTEX_INHERITS_PRIORITY)) ==
                 MUTEX_IS_ROBUST))
        return try_robust(lock);
    return real.pthread_mutex_trylock(lock);
}

static int block(enum access access, void *lock, const struct deadline *deadline)
{
    if (access == MUTEX)
        return deadline ? real.pthread_mutex_clocklock(lock, deadline->clock, deadline->time)
                        : real.pthread_mutex_lock(lock);
    if (access == READING)
        return deadline ? real.pthread_rwlock_clockrdlock(lock, deadline->clock, deadline->time)
                        : real.pthread_rwlock_rdlock(lock);
    return deadline ? real.pthread_rwlock_clockwrlock(lock, deadline->clock, deadline->time)
                    : real.pthread_rwlock_wrlock(lock);
}

static __attribute__((noinline)) int wait_for_lock(enum access access, void *lock,
                                                   const struct deadline *deadline,
                                                   const struct taker *taker)
{
    struct waiters *waiters = waiters_of(WAITERS_OF_LOCKS, lock);
    uint64_t since_ns = os_now_ns();
    int result;

    waiters_arrive(waiters, lock, since_ns);
    result = attempt(access, lock);
    if (result == EBUSY) {
        events_put(access == MUTEX ? DWELL_LOCK_WAIT_MUTEX : DWELL_LOCK_WAIT_RWLOCK, lock,
                   taker->site, since_ns);
        result = block(access, lock, deadline);
        events_put(ending_of(result), lock, (struct dwell_lock_site){0}, os_now_ns());
        takers_note_wait(taker);
    }
    waiters_leave(waiters, result == ETIMEDOUT);
    if (is_taken(result))
        holds_add(lock, taker);
    else
        takers_discard(taker);
    return result;
}

ALWAYS_INLINE int note_if_taken(int result, void *lock, struct arch_registers caller)
{
    if (is_taken(result))
        holds_add(lock, takers_find(caller));
    return result;
}

ALWAYS_INLINE int take(enum access access, void *lock, const struct deadline *deadline,
                       struct arch_registers caller)
{
    int result = attempt(access, lock);

    return unlikely(result == EBUSY) ? wait_for_lock(access, lock, deadline, takers_find(caller))
                                     : note_if_taken(result, lock, caller);
}

/* glibc may refuse a bad deadline even if the lock is free. */
static int take_by(enum access access, void *lock, struct deadline deadline,
                   struct arch_registers caller)
{
    if ((deadline.clock != CLOCK_REALTIME && deadline.clock != CLOCK_MONOTONIC) ||
        (deadline.time && (uint64_t)deadline.time->tv_nsec >= NS_PER_S))
        return note_if_taken(block(access, lock, &deadline), lock, caller);
    return take(access, lock, &deadline, caller);
}

/* A lock that was taken unseen, as through a pointer to glibc's function, is its releaser's. */
static __attribute__((noinline)) const struct taker *settle(const void *lock,
                                                            const struct taker *taker,
                                                            uintptr_t address, uintptr_t stack,
                                                            uintptr_t frame)
{
    struct arch_registers releaser = {address, stack, frame, 0};
    bool has_waited = taker && taker->has_waited;

    if (!taker) {
        taker = takers_find(releaser);
        releaser = (struct arch_registers){0};
    }
    if (taker_kind(taker) == TAKER_CAPTURED)
        taker = takers_settle(taker, releaser);
    if (has_waited)
        events_put(DWELL_LOCK_SETTLED, lock, taker->site, os_now_ns());
    return taker;
}

/* Returns the taker, settled. */
ALWAYS_INLINE const struct taker *end_hold(const void *lock, struct arch_registers caller)
{
    const struct taker *taker = holds_remove(lock);

    return likely(taker && taker_kind(taker) != TAKER_CAPTURED)
               ? taker
               : settle(lock, taker, caller.address, caller.stack, caller.frame);
}

/* The time to record for a release that is about to be made, or 0 to record none. */
ALWAYS_INLINE uint64_t time_release(enum access access, void *lock, struct waiters *waiters)
{
    bool has_sleepers = access == MUTEX && mutex_may_have_sleepers(lock);

    if (likely(!has_sleepers && !waiters_may_exist(waiters)) ||
        (access == MUTEX && mutex_is_nested(lock)))
        return 0;
    return waiters_want_event(waiters, lock, has_sleepers ? WAKES_UNCOUNTED : WAKES_ALL)
               ? os_now_ns()
               : 0;
}

/* The lock may be gone once it is released, so only its address is used after that. */
ALWAYS_INLINE int release(enum access access, void *lock, struct arch_registers caller)
{
    const struct taker *taker = end_hold(lock, caller);
    struct waiters *waiters = waiters_of(WAITERS_OF_LOCKS, lock);
    uint64_t arrived_ns = atomic_load(&waiters->arrived_ns);
    uint64_t released_ns = time_release(access, lock, waiters);
    int result =
        access == MUTEX ? real.pthread_mutex_unlock(lock) : real.pthread_rwlock_unlock(lock);

    /* This thread may have lost its core just before the release, and a waiter come meanwhile. */
    if (unlikely(atomic_load(&waiters->arrived_ns) != arrived_ns) && released_ns == 0 &&
        atomic_load(&waiters->arrived_for) == lock)
        released_ns = atomic_load(&waiters->arrived_ns);
    if (unlikely(released_ns != 0) && result == 0)
        events_put(DWELL_LOCK_RELEASED, lock, taker->site, released_ns);
    return result;
}

static int block_on_condition(void *condition, void *mutex, const struct deadline *deadline,
                              bool has_own_clock)
{
    if (!deadline)
        return real.pthread_cond_wait(condition, mutex);
    return has_own_clock
               ? real.pthread_cond_timedwait(condition, mutex, deadline->time)
               : real.pthread_cond_clockwait(condition, mutex, deadline->clock, deadline->time);
}

/* The mutex keeps its taker, and its hold is in place if the thread is cancelled. glibc releases
 * it where no second look is possible, so the release is always recorded. */
static int wait_on_condition(void *condition, void *mutex, const struct deadline *deadline,
                             bool has_own_clock, struct arch_registers caller)
{
    const struct taker *taker = end_hold(mutex, caller);
    struct waiters *waiters = waiters_of(WAITERS_OF_CONDITIONS, condition);
    uint64_t since_ns = os_now_ns();
    int result;

    holds_add(mutex, taker);
    waiters_arrive(waiters, condition, since_ns);
    events_put(DWELL_LOCK_WAIT_CONDITION, condition, taker->site, since_ns);
    events_put(DWELL_LOCK_RELEASED, mutex, taker->site, os_now_ns());
    result = block_on_condition(condition, mutex, deadline, has_own_clock);
    events_put(ending_of(result), mutex, (struct dwell_lock_site){0}, os_now_ns());
    waiters_leave(waiters, false);
    return result;
}

ALWAYS_INLINE int wake(void *condition, enum waking waking)
{
    struct waiters *waiters = waiters_of(WAITERS_OF_CONDITIONS, condition);

    if (waiters_may_exist(waiters) && waiters_want_event(waiters, condition, waking))
        events_put(waking == WAKES_ONE ? DWELL_LOCK_SIGNALLED : DWELL_LOCK_BROADCAST, condition,
                   (struct dwell_lock_site){0}, os_now_ns());
    return (waking == WAKES_ONE ? real.pthread_cond_signal
                                : real.pthread_cond_broadcast)(condition);
}

/* The four ways to take a lock. */
#define WRAP_TAKING(access, plain, trying, timed, clocked)                                         \
    static int wrap_##plain(void *lock)                                                            \
    {                                                                                              \
        return take(access, lock, NULL, CALLER);                                                   \
    }                                                                                              \
    static int wrap_##trying(void *lock)                                                           \
    {                                                                                              \
        return note_if_taken(real.trying(lock), lock, CALLER);                                     \
    }                                                                                              \
    static int wrap_##timed(void *lock, const struct timespec *time)                               \
    {                                                                                              \
        return take_by(access, lock, (struct deadline){CLOCK_REALTIME, time}, CALLER);             \
    }                                                                                              \
    static int wrap_##clocked(void *lock, clockid_t clock, const struct timespec *time)            \
    {                                                                                              \
        return take_by(access, lock, (struct deadline){clock, time}, CALLER);                      \
    }

WRAP_TAKING(MUTEX, pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_timedlock,
            pthread_mutex_clocklock)
WRAP_TAKING(READING, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,
            pthread_rwlock_clockrdlock)
WRAP_TAKING(WRITING, pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock,
            pthread_rwlock_clockwrlock)

static int wrap_pthread_mutex_unlock(void *mutex)
{
    return release(MUTEX, mutex, CALLER);
}

static int wrap_pthread_rwlock_unlock(void *rwlock)
{
    return release(WRITING, rwlock, CALLER);
}

static int wrap_pthread_cond_wait(void *condition, void *mutex)
{
    return wait_on_condition(condition, mutex, NULL, false, CALLER);
}

static int wrap_pthread_cond_timedwait(void *condition, void *mutex, const struct timespec *time)
{
    return wait_on_condition(condition, mutex, &(struct deadline){.time = time}, true, CALLER);
}

static int wrap_pthread_cond_clockwait(void *condition, void *mutex, clockid_t clock,
                                       const struct timespec *time)
{
    return wait_on_condition(condition, mutex, &(struct deadline){clock, time}, false, CALLER);
}

static int wrap_pthread_cond_signal(void *condition)
{
    return wake(condition, WAKES_ONE);
}

static int wrap_pthread_cond_broadcast(void *condition)
{
    return wake(condition, WAKES_ALL);
}

/* C11's types are those of pthreads, and its functions differ only in their results. */
static int in_c11(int result)
{
    if (result == 0)
        return thrd_success;
    return result == EBUSY ? thrd_busy : result == ETIMEDOUT ? thrd_timedout : thrd_error;
}

static int wrap_mtx_lock(void *mutex)
{
    return in_c11(take(MUTEX, mutex, NULL, CALLER));
}

static int wrap_mtx_trylock(void *mutex)
{
    return in_c11(note_if_taken(real.pthread_mutex_trylock(mutex), mutex, CALLER));
}

static int wrap_mtx_timedlock(void *mutex, const struct timespec *time)
{
    return in_c11(take_by(MUTEX, mutex, (struct deadline){CLOCK_REALTIME, time}, CALLER));
}

static int wrap_mtx_unlock(void *mutex)
{
    return in_c11(release(MUTEX, mutex, CALLER));
}

static int wrap_cnd_wait(void *condition, void *mutex)
{
    return in_c11(wait_on_condition(condition, mutex, NULL, false, CALLER));
}

static int wrap_cnd_timedwait(void *condition, void *mutex, const struct timespec *time)
{
    return in_c11(
        wait_on_condition(condition, mutex, &(struct deadline){.time = time}, true, CALLER));
}

static int wrap_cnd_signal(void *condition)
{
    return in_c11(wake(condition, WAKES_ONE));
}

static int wrap_cnd_broadcast(void *condition)
{
    return in_c11(wake(condition, WAKES_ALL));
}

#define WRAPPER(name) {#name, (void *)wrap_##name, (void **)&real.name},
const struct wrapper wrappers[] = {LOCK_FUNCTIONS(WRAPPER)};
const size_t wrapper_count = COUNT_OF(wrappers);
