/* Here the drain acts as the producer of a thread's ring. It does so only with the thread's lock
 * held, and only while the thread's `slow_gap` is 0, so that the hooks fill no slot that they have
 * not claimed already. `slow_gap` is 0 whenever a thread has no open chunk, has calls to reopen, or
 * has not taken the slow path since a pause. */
#include "drain/blocked_threads.h"

#include "drain/run_delays.h"
#include "process/mode.h"
#include "process/settings.h"
#include "ring/pool.h"
#include "thread/counters.h"
#include "thread/paused_stack.h"
#include "thread/threads.h"

/* Unlike thread_make_room(), it never waits: the drain would wait for itself. */
static bool begin_next_chunk(struct thread *thread)
{
    uint32_t number;

    if (ring_backlog(&thread->ring) + 1 >= settings.ring_chunks ||
        !((number = pool_try_take()) || (pool_grow() == 0 && (number = pool_try_take()))))
        return false;
    if (thread->ring.chunk) {
        /* Pairs with the check in append_fill(). After the barrier, a hook has either filled its
         * slot or will see that the cursor has moved. */
        atomic_store(&thread->writer->cursor, 0);
        os_barrier_all_threads();
        ring_seal(&thread->ring);
    }
    os_thread_name(thread->clock.tid, thread->name);
    thread_begin_chunk(thread, number);
    thread_give_position(thread);
    return true;
}

static bool make_room_from_position(struct thread *thread)
{
    return ring_has_room(&thread->ring, PAUSED_STACK_BATCH_SLOTS) || begin_next_chunk(thread);
}

static bool try_to_make_room(struct thread *thread)
{
    thread_take_position(thread);
    return make_room_from_position(thread);
}

bool blocked_threads_flush_counters(struct thread *thread)
{
    bool is_done;

    thread_take_position(thread);
    is_done = counters_flush(thread, true, make_room_from_position);
    thread_give_position(thread);
    return is_done;
}

static void take_ring(struct thread *thread)
{
    atomic_store(&thread->writer->slow_gap, 0);
    /* Pairs with append_fill(), as in blocked_threads_resume(). */
    os_barrier_all_threads();
    thread_take_position(thread);
}

void blocked_threads_note_counted_calls(struct thread *thread)
{
    if (!counters_have_news(thread))
        return;
    take_ring(thread);
    counters_flush(thread, false, make_room_from_position);
    thread_give_position(thread);
}

bool blocked_threads_open_ring(struct thread *thread)
{
    struct reading reading;

    take_ring(thread);
    if (paused_stack_is_pending(thread) || !make_room_from_position(thread))
        return false;
    reading = thread_clock_read(&thread->clock, os_now_ns(), true, false);
    thread_put_reading(thread, &reading);
    return true;
}

void blocked_threads_update(struct thread *thread, bool seals)
{
    if (thread->ring.chunk)
        blocked_threads_note_counted_calls(thread);
    /* A paused thread has no time to add, and gets its calls at the resume. */
    if (pause_is_on() || !os_thread_exists(thread->clock.tid))
        take_ring(thread);
    else
        blocked_threads_open_ring(thread);
    if (seals && thread->ring.chunk)
        begin_next_chunk(thread);
    thread_give_position(thread);
}

static bool has_missed_pause(const struct thread *thread, uint64_t now_ns)
{
    return thread->clock.paused_ns < now_ns - stopwatch_read(&recorded_wall, now_ns);
}

/* Whether the ring lacks calls that were entered during a pause, the note of a pause, or an open
 * chunk. A thread with open calls needs a chunk, whose header says when it was last seen, and
 * parking seals every thread's. */
static bool is_behind(const struct thread *thread)
{
    if (paused_stack_is_pending(thread))
        return true;
    if (thread->ring.chunk)
        return has_missed_pause(thread, os_now_ns());
    return ring_backlog(&thread->ring) == 0 && thread->encoding.track.depth > 0;
}

static void catch_up(struct thread *thread)
{
    while (is_behind(thread) && try_to_make_room(thread)) {
        struct reading reading = thread_clock_read(&thread->clock, os_now_ns(), true, false);

        paused_stack_reopen_batch(thread, &reading);
        thread_put_reading(thread, &reading);
    }
}

static void take_chunk_if_needed(struct thread *thread)
{
    if (!thread->ring.chunk && paused_stack_is_pending(thread))
        try_to_make_room(thread);
}

/* A thread that holds its own lock is on the slow path, and so is not blocked in the program. */
static void for_each_blocked_thread(void (*work)(struct thread *thread))
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (atomic_load(&thread->state) == THREAD_ACTIVE && os_try_lock(&thread->lock)) {
            work(thread);
            os_unlock(&thread->lock);
        }
    }
}

void blocked_threads_prepare_resume(void)
{
    for_each_blocked_thread(take_chunk_if_needed);
    for_each_blocked_thread(run_delays_skip_pause);
}

void blocked_threads_resume(void)
{
    /* Pairs with append_fill(). After the barrier, the cursor shows the claim of every hook that
     * can still fill a slot. */
    os_barrier_all_threads();
    for_each_blocked_thread(catch_up);
}

static void note_last_seen(const struct thread *thread, uint64_t now_ns, uint64_t wait_ns)
{
    struct dwell_chunk_header *header = &thread->ring.chunk->header;

    /* Only a thread that has run can have changed its name. */
    if (header->seen_ns - header->seen_wait_ns + NS_PER_US < now_ns - wait_ns)
        os_thread_name(thread->clock.tid, header->thread_name);
    header->seen_wait_ns = wait_ns;
    header->seen_ns = now_ns;
}

bool blocked_threads_watch(struct thread *thread)
{
    uint64_t now_ns = os_now_ns();
    uint64_t wait_ns;

    if (!thread_clock_peek(&thread->clock, now_ns, &wait_ns))
        return false;
    if (pause_is_on() || !os_try_lock(&thread->lock))
        return true;
    if (is_behind(thread))
        catch_up(thread);
    else if (thread->ring.chunk)
        note_last_seen(thread, now_ns, wait_ns);
    os_unlock(&thread->lock);
    return true;
}
