/* The drain adds to a thread's ring only with the ring's lock, and only while the thread's
 * `slow_gap` is 0. Its hooks then fill no slot that they have not claimed already. That holds
 * whenever a ring has no chunk, has calls to reopen, or has not been visited since a pause. */
#include "record/silent.h"

#include "process/settings.h"
#include "record/paused_calls.h"
#include "record/pool.h"

/* Unlike ring_make_room(), it never waits: the drain would wait for itself. */
static bool try_to_make_room(struct ring *ring)
{
    uint32_t number;

    ring_take_position(ring);
    if (ring->chunk && ring->position + PAUSED_CALLS_BATCH_SLOTS + RING_SPARE_SLOTS <=
                           ring->chunk->slots + DWELL_CHUNK_SLOTS)
        return true;
    if (ring_backlog(ring) + 1 >= settings.ring_chunks ||
        !((number = pool_try_take()) || (pool_grow() == 0 && (number = pool_try_take()))))
        return false;
    if (ring->chunk) {
        /* A hook has filled its slot, or will see that the cursor has moved. */
        atomic_store(&ring->writer->cursor, 0);
        os_barrier_all_threads();
        ring_seal(ring);
    }
    os_thread_name(ring->clock.tid, ring->name);
    ring_begin_chunk(ring, number);
    ring_give_position(ring);
    return true;
}

static bool has_missed_pause(const struct ring *ring, uint64_t now_ns)
{
    return ring->clock.paused_ns < now_ns - stopwatch_read(&recorded_wall, now_ns);
}

/* Without a chunk there is no place for a sighting. Parking takes every thread's. */
static bool is_behind(const struct ring *ring)
{
    if (paused_calls_are_pending(ring))
        return true;
    if (ring->chunk)
        return has_missed_pause(ring, os_now_ns());
    return ring_backlog(ring) == 0 && ring->track.depth > 0;
}

static void catch_up(struct ring *ring)
{
    while (is_behind(ring) && try_to_make_room(ring)) {
        struct reading reading = thread_clock_read(&ring->clock, os_now_ns(), true, false);

        paused_calls_reopen_batch(ring, &reading);
        ring_put_reading(ring, &reading);
    }
}

static void take_chunk_if_needed(struct ring *ring)
{
    if (!ring->chunk && paused_calls_are_pending(ring))
        try_to_make_room(ring);
}

/* A thread that holds its lock is not silent. */
static void for_each_silent_ring(void (*work)(struct ring *ring))
{
    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        if (atomic_load(&ring->state) == RING_ACTIVE && os_try_lock(&ring->lock)) {
            work(ring);
            os_unlock(&ring->lock);
        }
    }
}

void silent_prepare_resume(void)
{
    for_each_silent_ring(take_chunk_if_needed);
}

void silent_resume(void)
{
    /* A hook that can still fill a slot now has its claim in the cursor. */
    os_barrier_all_threads();
    for_each_silent_ring(catch_up);
}

static void note_sighting(const struct ring *ring, uint64_t now_ns, uint64_t wait_ns)
{
    struct dwell_chunk_header *header = &ring->chunk->header;

    /* Only a thread that has run can have changed its name. */
    if (header->seen_ns - header->seen_wait_ns + NS_PER_US < now_ns - wait_ns)
        os_thread_name(ring->clock.tid, header->thread_name);
    header->seen_wait_ns = wait_ns;
    header->seen_ns = now_ns;
}

bool silent_watch(struct ring *ring)
{
    uint64_t now_ns = os_now_ns();
    uint64_t wait_ns;

    if (!thread_clock_peek(&ring->clock, now_ns, &wait_ns))
        return false;
    if (pause_is_on() || !os_try_lock(&ring->lock))
        return true;
    if (is_behind(ring))
        catch_up(ring);
    else if (ring->chunk)
        note_sighting(ring, now_ns, wait_ns);
    os_unlock(&ring->lock);
    return true;
}
