/* What the wrappers know of the insides of glibc's locks. The fields are those of <pthread.h>, and
 * static initialisers have fixed their layout. They are only read: a program may compare the bytes
 * of a lock, or save them. */
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>

enum { MUTEX_IS_ROBUST = 16, MUTEX_INHERITS_PRIORITY = 32 };

static inline int mutex_kind(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
}

/* For its holder: whether an unlock would leave it held. */
static inline bool mutex_is_nested(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__count, __ATOMIC_RELAXED) > 1;
}

/* This is the only sign of a thread that waits to get the mutex back within pthread_cond_wait(). */
static inline bool mutex_may_have_sleepers(const pthread_mutex_t *mutex)
{
    unsigned word = (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);

    return word == 2 || word & FUTEX_WAITERS;
}
