/* The locks that the calling thread holds, with the taker of each.
 *
 * A signal handler that takes a lock releases it again, so it leaves the list as it found it. The
 * list may lack a lock, or keep one that another thread has released. */
#pragma once

#include "locks/takers.h"

enum { HOLDS_MAX = 16 };

struct hold {
    const void *lock;
    const struct taker *taker;
};

struct holds {
    size_t count;
    struct hold items[HOLDS_MAX];
};

extern THREAD_LOCAL struct holds own_holds __attribute__((visibility("hidden")));

void holds_drop_oldest(void);

static inline void holds_add(const void *lock, const struct taker *taker)
{
    size_t count;

    while (unlikely((count = own_holds.count) >= HOLDS_MAX))
        holds_drop_oldest();
    own_holds.count = count + 1;
    atomic_signal_fence(memory_order_seq_cst);
    own_holds.items[count] = (struct hold){lock, taker};
}

void holds_remove_inner(size_t index);

/* Removes the newest hold of the lock, and returns its taker, or NULL if there is none. */
static inline const struct taker *holds_remove(const void *lock)
{
    size_t count = own_holds.count;

    for (size_t i = count; i-- > 0;) {
        const struct taker *taker = own_holds.items[i].taker;

        if (unlikely(own_holds.items[i].lock != lock))
            continue;
        atomic_signal_fence(memory_order_seq_cst);
        if (likely(i == count - 1))
            own_holds.count = i;
        else
            holds_remove_inner(i);
        return taker;
    }
    return NULL;
}
