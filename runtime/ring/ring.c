/* Both ends of a ring's queue. */
#include "ring/ring.h"

#include "process/settings.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "ring/stall.h"

enum { BLOCK_CHUNKS_MAX = 32 };

uint32_t ring_block_chunks(void)
{
    /* --keep-last drops whole blocks, so a block must be small beside its limit. */
    uint64_t fitting = settings.keep_last_bytes ? settings.keep_last_bytes >> 15 : BLOCK_CHUNKS_MAX;

    return (uint32_t)MAX(MIN(MIN(settings.ring_chunks / 3, BLOCK_CHUNKS_MAX), fitting), 1);
}

uint32_t ring_queued_chunk(const struct ring *ring, uint32_t count)
{
    return ring->queue[count & (settings.queue_chunks - 1)];
}

uint32_t ring_backlog(const struct ring *ring)
{
    /* Makes the freed queue entries and the encoder's track visible. Pairs with the store in
     * ring_release(). */
    uint32_t released = atomic_load_explicit(&ring->released, memory_order_acquire);

    /* Makes the sealed chunks visible. Pairs with the release in ring_seal(). */
    return atomic_load_explicit(&ring->sealed, memory_order_acquire) - released;
}

static struct dwell_slot *hooks_end(const struct ring *ring)
{
    return ring->chunk->slots + DWELL_CHUNK_SLOTS - RING_SPARE_SLOTS;
}

bool ring_has_room(const struct ring *ring, uint32_t slots)
{
    return ring->chunk && ring->position + slots <= hooks_end(ring);
}

struct dwell_slot *ring_claimed_end(const struct ring *ring, uint64_t cursor)
{
    return MAX(MIN(cursor_slot(cursor), hooks_end(ring)), ring->position);
}

uint64_t ring_cursor(const struct ring *ring)
{
    if (!ring->chunk)
        return 0;
    return (uint64_t)MAX(hooks_end(ring) - ring->position, 0) << CURSOR_ROOM_SHIFT |
           (uintptr_t)ring->position;
}

void ring_open(struct ring *ring, uint32_t number)
{
    ring->chunk_number = number;
    ring->chunk = pool_chunk(number);
    ring->position = ring->chunk->slots;
    ring->chunk->header.number = atomic_load_explicit(&ring->sealed, memory_order_relaxed);
}

void ring_put(struct ring *ring, uint64_t what, uint64_t when)
{
    slot_store(ring->position++, what, when);
}

void ring_seal(struct ring *ring)
{
    uint32_t sealed = atomic_load_explicit(&ring->sealed, memory_order_relaxed);

    if (!ring->chunk)
        return;
    /* Pairs with a reader of the rings file, for which a count other than 0 means that the chunk is
     * whole. */
    __atomic_store_n(&ring->chunk->header.used_slots,
                     (uint32_t)(ring->position - ring->chunk->slots), __ATOMIC_RELEASE);
    ring->queue[sealed & (settings.queue_chunks - 1)] = ring->chunk_number;
    ring->chunk = NULL;
    /* Publishes the chunk. Pairs with the acquire in ring_backlog(). */
    atomic_store_explicit(&ring->sealed, sealed + 1, memory_order_release);
}

bool ring_await_backlog_below(struct ring *ring, uint32_t limit)
{
    struct stall stall = {0};

    while (ring_backlog(ring) >= limit && consumer_is_working()) {
        uint32_t released;

        /* Sequentially consistent with ring_release(): either that sees the flag, or this thread
         * sees the new count. */
        atomic_store(&ring->is_awaited, true);
        released = atomic_load(&ring->released);
        consumer_wake();
        if (ring_backlog(ring) >= limit)
            stall_wait(&stall, &ring->released, released);
    }
    return ring_backlog(ring) < limit;
}

void ring_release(struct ring *ring, uint32_t count, const struct dwell_encoder *encoder)
{
    uint32_t released = atomic_load_explicit(&ring->released, memory_order_relaxed);

    for (uint32_t i = 0; i < count; i++)
        holes_release_chunk(&ring->holes, ring_queued_chunk(ring, released + i), encoder);
    /* Pairs with the acquire in ring_backlog(), and with ring_await_backlog_below(). */
    atomic_store(&ring->released, released + count);
    if (atomic_exchange(&ring->is_awaited, false))
        os_wake_all(&ring->released);
    pool_wake_waiters();
}

bool ring_reclaim_hole(struct ring *ring, const struct dwell_slot *slot)
{
    if (ring->chunk && (uintptr_t)slot - (uintptr_t)ring->chunk < sizeof *ring->chunk)
        return false;
    ring_await_backlog_below(ring, 1);
    return holes_reclaim(&ring->holes, slot);
}
