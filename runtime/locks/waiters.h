/* Counts the threads that wait for each lock or condition, so that a release or a signal is
 * recorded only if it concerns someone. The counts are kept by the hash of the address, since a
 * lock may be freed as soon as it is released.
 *
 * A waiter arrives and then tries the lock again. A holder looks before it releases the lock, and
 * again afterwards. Arrivals are sequentially consistent, as the lock's own operations are in
 * effect, so either the waiter gets the lock or the holder sees the waiter. */
#pragma once

#include "os/os.h"

struct waiters {
    _Alignas(32) _Atomic uint64_t state; /* 0 if there is nothing to record: see waiters.c. */
    /* The latest arrival. */
    _Atomic uint64_t arrived_ns;
    const void *_Atomic arrived_for;
    _Atomic uint64_t period; /* Of the latest event that was recorded. Any recent value will do. */
};

enum { WAITERS_BITS = 12 };
/* Threads wait on conditions for long, and must not seem to be waiting for a lock. */
enum waiters_table { WAITERS_OF_LOCKS, WAITERS_OF_CONDITIONS, WAITERS_TABLES };

extern struct waiters *all_waiters __attribute__((visibility("hidden")));

/* Returns false if there is no memory. */
bool waiters_start(void);

static inline uint64_t waiters_hash(const void *object)
{
    return (uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct waiters *waiters_of(enum waiters_table table, const void *object)
{
    return &all_waiters[(size_t)table << WAITERS_BITS |
                        waiters_hash(object) >> (64 - WAITERS_BITS)];
}

static inline bool waiters_may_exist(const struct waiters *waiters)
{
    return atomic_load(&waiters->state) != 0;
}

void waiters_arrive(struct waiters *waiters, const void *object, uint64_t now_ns);
/* After a wait that `wants_holder`, the next release is recorded even if nobody is waiting. */
void waiters_leave(struct waiters *waiters, bool wants_holder);

enum waking {
    WAKES_ONE,
    WAKES_ALL,
    WAKES_UNCOUNTED, /* All, and the lock itself shows that some thread may be asleep on it. */
};

/* Whether to record a release or a signal. The first after each arrival is recorded. While waiters
 * remain, so is the first of every 20 us, which bounds the events of a lock that is taken in a
 * tight loop. A reader charges each with the time since the last, so they are a fair sample. */
bool waiters_want_event(struct waiters *waiters, const void *object, enum waking waking);
