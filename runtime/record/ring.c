/* The two ends of one ring. */
#include "record/ring.h"

#include "drain/drain.h"
#include "drain/stall.h"
#include "process/settings.h"
#include "record/pool.h"

#include <string.h>

enum { BLOCK_CHUNKS_MAX = 32, THROTTLE_FIRST_CHUNKS = 8, NAME_REFRESH_NS = 10000000 };

uint32_t ring_block_chunks(void)
{
    /* Under --keep-last, a block must be small beside what is kept. */
    uint64_t fitting = settings.keep_last_bytes ? settings.keep_last_bytes >> 15 : BLOCK_CHUNKS_MAX;

    return (uint32_t)MAX(MIN(MIN(settings.ring_chunks / 3, BLOCK_CHUNKS_MAX), fitting), 1);
}

uint32_t ring_chunks_worth_saving(const struct ring *ring)
{
    bool is_urgent = atomic_load(&ring->is_awaited) || atomic_load(&ring->state) == RING_ENDING;

    /* Throttling cannot begin until the first calls have been looked at. */
    if (settings.features & DWELL_FEATURE_THROTTLE &&
        atomic_load(&ring->released) < THROTTLE_FIRST_CHUNKS)
        return 1;
    return is_urgent ? 1 : ring_block_chunks();
}

uint32_t ring_queued_chunk(const struct ring *ring, uint32_t count)
{
    return ring->queue[count & (settings.queue_chunks - 1)];
}

uint32_t ring_backlog(const struct ring *ring)
{
    /* Shows the freed queue entries and the track. Pairs with the store in ring_release(). */
    uint32_t released = atomic_load_explicit(&ring->released, memory_order_acquire);

    /* Shows the sealed chunks. Pairs with the release in ring_seal(). */
    return atomic_load_explicit(&ring->sealed, memory_order_acquire) - released;
}

static struct dwell_slot *hooks_end(const struct ring *ring)
{
    return ring->chunk->slots + DWELL_CHUNK_SLOTS - RING_SPARE_SLOTS;
}

struct dwell_slot *ring_claimed_end(const struct ring *ring)
{
    struct dwell_slot *claimed =
        cursor_slot(atomic_load_explicit(&ring->writer->cursor, memory_order_relaxed));

    return MAX(MIN(claimed, hooks_end(ring)), ring->position);
}

void ring_take_position(struct ring *ring)
{
    if (ring->chunk)
        ring->position = ring_claimed_end(ring);
}

void ring_give_position(struct ring *ring)
{
    uint64_t room = ring->chunk ? (uint64_t)MAX(hooks_end(ring) - ring->position, 0) : 0;
    uintptr_t address = ring->chunk ? (uintptr_t)ring->position : 0;

    atomic_store_explicit(&ring->writer->cursor, room << CURSOR_ROOM_SHIFT | address,
                          memory_order_relaxed);
}

void ring_put(struct ring *ring, uint64_t what, uint64_t when)
{
    slot_store(ring->position++, what, when);
}

void ring_put_reading(struct ring *ring, const struct reading *reading)
{
    ring_put(ring, dwell_note_what(DWELL_NOTE_TIME, 0), reading->until_ns);
    if (reading->paused_ns)
        ring_put(ring, dwell_note_what(DWELL_NOTE_PAUSED, 0), reading->paused_ns);
    if (reading->has_cpu)
        ring_put(ring, dwell_note_what(DWELL_NOTE_WAITED, reading->cause), reading->wait_ns);
    if (reading->user_ticks || reading->system_ticks)
        ring_put(ring, dwell_note_what(DWELL_NOTE_SAMPLES, reading->user_ticks),
                 reading->system_ticks);
}

void ring_seal(struct ring *ring)
{
    uint32_t sealed = atomic_load_explicit(&ring->sealed, memory_order_relaxed);

    if (!ring->chunk)
        return;
    /* For a reader of the file, which takes this to mean that the chunk is whole. */
    __atomic_store_n(&ring->chunk->header.used_slots,
                     (uint32_t)(ring->position - ring->chunk->slots), __ATOMIC_RELEASE);
    ring->queue[sealed & (settings.queue_chunks - 1)] = ring->chunk_number;
    ring->chunk = NULL;
    /* Publishes the chunk. Pairs with the acquire in ring_backlog(). */
    atomic_store_explicit(&ring->sealed, sealed + 1, memory_order_release);
}

void ring_close(struct ring *ring)
{
    ring_take_position(ring);
    if (ring->chunk && atomic_load(&ring->state) == RING_ACTIVE &&
        os_thread_exists(ring->clock.tid)) {
        struct reading reading = thread_clock_read(&ring->clock, os_now_ns(), true, false);

        ring_put_reading(ring, &reading);
        if (ring->clock.tid == os_tid())
            os_own_name(ring->chunk->header.thread_name);
        else
            os_thread_name(ring->clock.tid, ring->chunk->header.thread_name);
    }
    ring_seal(ring);
    ring_give_position(ring);
    atomic_store_explicit(&ring->writer->slow_gap, 0, memory_order_relaxed);
}

static bool await_backlog_below(struct ring *ring, uint32_t limit)
{
    struct stall stall = {0};

    while (ring_backlog(ring) >= limit && drain_is_working()) {
        uint32_t released;

        /* Sequentially consistent with ring_release(): it sees the flag, or we see its count. */
        atomic_store(&ring->is_awaited, true);
        released = atomic_load(&ring->released);
        drain_wake();
        if (ring_backlog(ring) >= limit)
            stall_wait(&stall, &ring->released, released);
    }
    return ring_backlog(ring) < limit;
}

void ring_await_drain(struct ring *ring)
{
    await_backlog_below(ring, 1);
}

void ring_begin_chunk(struct ring *ring, uint32_t number)
{
    struct dwell_chunk_header *header;

    ring->chunk_number = number;
    ring->chunk = pool_chunk(number);
    ring->position = ring->chunk->slots;
    header = &ring->chunk->header;
    header->number = atomic_load_explicit(&ring->sealed, memory_order_relaxed);
    header->tid = ring->clock.tid;
    header->cost = ring->cost;
    memcpy(header->thread_name, ring->name, sizeof ring->name);
    /* For a reader of the file, which takes this to mean that the header is whole. */
    __atomic_store_n(&header->thread, ring->serial, __ATOMIC_RELEASE);
    /* A reader that starts at this chunk knows neither. */
    ring_put(ring, dwell_note_what(DWELL_NOTE_EPOCH, 0), ring->noted_epoch);
    if (ring->altstack_bytes)
        ring_put(ring, dwell_note_what(DWELL_NOTE_ALTSTACK, ring->altstack_start),
                 ring->altstack_bytes);
}

static bool open_chunk(struct ring *ring)
{
    uint64_t now_ns = os_clock_ns(CLOCK_MONOTONIC_COARSE);
    uint32_t number;

    if (ring_backlog(ring) >= ring_chunks_worth_saving(ring))
        drain_nudge();
    if (!await_backlog_below(ring, settings.ring_chunks) || !(number = pool_take()))
        return false;
    if (now_ns - ring->named_ns > NAME_REFRESH_NS) {
        os_own_name(ring->name);
        ring->named_ns = now_ns;
    }
    ring_begin_chunk(ring, number);
    return true;
}

bool ring_make_room(struct ring *ring, uint32_t slots)
{
    if (ring->chunk && ring->position + slots <= hooks_end(ring))
        return true;
    ring_seal(ring);
    return open_chunk(ring);
}

static bool chunk_holds(uint32_t number, const struct dwell_slot *slot)
{
    return (uintptr_t)slot - (uintptr_t)pool_chunk(number) < sizeof(struct dwell_chunk);
}

void ring_release(struct ring *ring, uint32_t count, const struct dwell_encoder *encoder)
{
    uint32_t released = atomic_load_explicit(&ring->released, memory_order_relaxed);

    for (uint32_t i = 0; i < count; i++)
        holes_release_chunk(&ring->holes, ring_queued_chunk(ring, released + i), encoder,
                            &ring->track);
    /* Pairs with the acquire in ring_backlog(), and with await_backlog_below(). */
    atomic_store(&ring->released, released + count);
    if (atomic_exchange(&ring->is_awaited, false))
        os_wake_all(&ring->released);
    pool_announce();
}

bool ring_reclaim_hole(struct ring *ring, const struct dwell_slot *slot)
{
    bool was_passed = false;

    if (!ring)
        return false;
    os_lock(&ring->lock);
    if (!ring->chunk || !chunk_holds(ring->chunk_number, slot)) {
        ring_await_drain(ring);
        was_passed = holes_reclaim(&ring->holes, slot);
    }
    os_unlock(&ring->lock);
    return was_passed;
}
