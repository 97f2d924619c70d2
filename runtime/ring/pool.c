/* The pool's free list, a lock-free stack of chunk numbers, and the rules for growing it. */
#include "ring/pool.h"

#include "ring/consumer.h"
#include "ring/stall.h"
#include "store/ring_files.h"

#include <string.h>

enum {
    CHUNKS_MAX = 1 << 18,
    GROWTH_CHUNKS_MAX = 12,
    WAITERS_GROWTH_CHUNKS_MAX = 64,
    SMALL_POOL_CHUNKS = 16
};

/* Indexed by chunk number. A forked child reads it to retire its parent's chunks, and then reuses
 * it. */
static INHERITED struct entry {
    struct dwell_chunk *chunk;
    _Atomic uint32_t next_free;
} * entries;

static PER_PROCESS struct {
    /* The low half is the first free chunk. The high half counts changes, so that a
     * compare-and-swap from a stale value fails (the ABA problem). */
    _Atomic uint64_t free_list;
    _Atomic int32_t free_count;
    _Atomic uint32_t count, waiters;
    _Atomic uint32_t wake_count; /* The futex on which threads wait for a chunk. */
    _Atomic bool cannot_grow;
    _Atomic bool ran_out;
} pool;

struct dwell_chunk *pool_chunk(uint32_t number)
{
    return entries[number].chunk;
}

static uint64_t changed_list(uint64_t list, uint32_t first)
{
    return ((list >> 32) + 1) << 32 | first;
}

uint32_t pool_try_take(void)
{
    /* Both acquires pair with the release in add_free(), and show the cleared chunk. */
    uint64_t list = atomic_load_explicit(&pool.free_list, memory_order_acquire);

    while ((uint32_t)list != 0) {
        uint32_t next =
            atomic_load_explicit(&entries[(uint32_t)list].next_free, memory_order_relaxed);

        if (atomic_compare_exchange_weak_explicit(&pool.free_list, &list, changed_list(list, next),
                                                  memory_order_acquire, memory_order_acquire)) {
            atomic_fetch_sub_explicit(&pool.free_count, 1, memory_order_relaxed);
            break;
        }
    }
    return (uint32_t)list;
}

uint32_t pool_take(void)
{
    uint32_t number = pool_try_take();
    struct stall stall = {0};

    if (number) {
        if (pool_is_low())
            consumer_wake_unless_polling();
        return number;
    }
    atomic_store_explicit(&pool.ran_out, !pool.cannot_grow, memory_order_relaxed);
    /* Sequentially consistent with pool_wake_waiters(): either that sees this waiter, or this
     * thread sees the new `wake_count`. */
    atomic_fetch_add(&pool.waiters, 1);
    while (consumer_is_working()) {
        uint32_t wake_count = atomic_load(&pool.wake_count);

        number = pool_try_take();
        if (number)
            break;
        consumer_wake();
        stall_wait(&stall, &pool.wake_count, wake_count);
    }
    /* The drain wakes only as many waiters as there are chunks, so ask it for more on behalf of the
     * rest. */
    if (atomic_fetch_sub(&pool.waiters, 1) > 1)
        consumer_wake();
    return number;
}

static void add_free(uint32_t number)
{
    uint64_t list = atomic_load_explicit(&pool.free_list, memory_order_relaxed);

    do
        atomic_store_explicit(&entries[number].next_free, (uint32_t)list, memory_order_relaxed);
    /* Pairs with the acquires in pool_try_take(). */
    while (!atomic_compare_exchange_weak_explicit(&pool.free_list, &list,
                                                  changed_list(list, number), memory_order_release,
                                                  memory_order_relaxed));
    atomic_fetch_add_explicit(&pool.free_count, 1, memory_order_relaxed);
}

void pool_give(uint32_t number, uint32_t used_slots)
{
    struct dwell_chunk *chunk = pool_chunk(number);

    chunk->header.thread = 0;
    /* Another process may be copying the chunk from the rings file. It checks the header again
     * afterwards, so `thread` must be cleared before the slots are. */
    atomic_thread_fence(memory_order_release);
    memset(chunk, 0, sizeof chunk->header + used_slots * sizeof *chunk->slots);
    add_free(number);
}

void pool_wake_waiters(void)
{
    /* Sequentially consistent with pool_take(). */
    atomic_fetch_add(&pool.wake_count, 1);
    if (atomic_load(&pool.waiters) > 0)
        os_wake(&pool.wake_count,
                consumer_is_working() ? MAX(atomic_load(&pool.free_count), 1) : INT_MAX);
}

static uint32_t chunk_count(void)
{
    return atomic_load_explicit(&pool.count, memory_order_relaxed);
}

bool pool_has_waiters(void)
{
    return atomic_load_explicit(&pool.waiters, memory_order_relaxed) > 0;
}

bool pool_is_empty(void)
{
    return atomic_load_explicit(&pool.free_count, memory_order_relaxed) <= 0 && pool_has_waiters();
}

/* A pool of one or two chunks does not grow ahead of need, so that a short or idle process stays at
 * one chunk for each thread. */
bool pool_is_low(void)
{
    return pool_is_empty() || (chunk_count() > 2 && !pool.cannot_grow &&
                               atomic_load_explicit(&pool.free_count, memory_order_relaxed) <
                                   (int32_t)MIN(chunk_count() / 4, GROWTH_CHUNKS_MAX / 2));
}

bool pool_ran_out(void)
{
    return atomic_exchange_explicit(&pool.ran_out, false, memory_order_relaxed);
}

bool pool_is_small(void)
{
    return chunk_count() < SMALL_POOL_CHUNKS;
}

int pool_grow(void)
{
    uint32_t first = chunk_count();
    uint32_t waiters = atomic_load_explicit(&pool.waiters, memory_order_relaxed);
    /* Many waiters get more chunks at once, but not so many that a small disk would refuse the
     * lot. */
    uint32_t more =
        MAX(MIN(first / 2, MAX(MIN(waiters, WAITERS_GROWTH_CHUNKS_MAX), GROWTH_CHUNKS_MAX)), 1);
    struct dwell_chunk *chunks;
    int status;

    if (first + more >= CHUNKS_MAX ||
        (!entries && !(entries = os_map(CHUNKS_MAX * sizeof *entries))))
        return -ENOMEM;
    status = ring_files_grow(more * sizeof *chunks, (void **)&chunks);
    pool.cannot_grow = status < 0;
    if (status < 0)
        return status;
    /* A page fault in a hook would count as the time of a call. */
    os_prefault(chunks, more * sizeof *chunks);
    for (uint32_t i = more; i > 0; i--) {
        entries[first + i].chunk = &chunks[i - 1];
        add_free(first + i);
    }
    atomic_store_explicit(&pool.count, first + more, memory_order_relaxed);
    return 0;
}

int pool_grow_anywhere(void)
{
    int status;

    while ((status = pool_grow()) < 0 && ring_files_next_place())
        continue;
    return status;
}

void pool_ensure_spare(void)
{
    if (atomic_load_explicit(&pool.free_count, memory_order_relaxed) <= 0 && !pool.cannot_grow &&
        consumer_is_working() && pool_grow() == 0)
        pool_wake_waiters();
}

void pool_retire(void)
{
    /* Each run of adjacent chunks takes one system call. */
    for (uint32_t first = 1, end; first <= chunk_count(); first = end) {
        for (end = first + 1; end <= chunk_count() && pool_chunk(end) == pool_chunk(end - 1) + 1;)
            end++;
        os_make_anonymous(pool_chunk(first), (end - first) * sizeof(struct dwell_chunk));
    }
    memset(&pool, 0, sizeof pool);
}
