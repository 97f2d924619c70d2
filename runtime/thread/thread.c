/* Opens and closes the chunks of a thread's ring. */
#include "thread/thread.h"

#include "process/settings.h"
#include "ring/consumer.h"
#include "ring/pool.h"

#include <string.h>

enum { THROTTLE_FIRST_CHUNKS = 8, NAME_REFRESH_NS = 10000000 };

THREAD_LOCAL struct thread *own_thread;
INHERITED struct writer idle_writer;
THREAD_LOCAL struct writer *own_writer = &idle_writer;

uint32_t thread_chunks_worth_saving(const struct thread *thread)
{
    bool is_urgent =
        atomic_load(&thread->ring.is_awaited) || atomic_load(&thread->state) == THREAD_ENDING;

    /* Throttling cannot begin until the drain has seen some calls, so save the first chunks at
     * once. */
    if (settings.features & DWELL_FEATURE_THROTTLE &&
        atomic_load(&thread->ring.released) < THROTTLE_FIRST_CHUNKS)
        return 1;
    return is_urgent ? 1 : ring_block_chunks();
}

void thread_take_position(struct thread *thread)
{
    if (thread->ring.chunk)
        thread->ring.position = ring_claimed_end(
            &thread->ring, atomic_load_explicit(&thread->writer->cursor, memory_order_relaxed));
}

uint32_t thread_claimed_slots(const struct thread *thread)
{
    uint64_t cursor = atomic_load_explicit(&thread->writer->cursor, memory_order_relaxed);

    return thread->ring.chunk
               ? (uint32_t)(ring_claimed_end(&thread->ring, cursor) - thread->ring.chunk->slots)
               : 0;
}

void thread_give_position(struct thread *thread)
{
    atomic_store_explicit(&thread->writer->cursor, ring_cursor(&thread->ring),
                          memory_order_relaxed);
}

static void put_wait(struct thread *thread, const struct reading *reading)
{
    uint64_t value = reading->cause;
    struct listed_wait *listed = NULL;

    if (reading->is_runnable && reading->cause == DWELL_WAIT_OTHER) {
        /* The thread yielded. */
        value |= reading->wait_ns << DWELL_WAIT_CAUSE_BITS;
    } else if (!reading->is_runnable && reading->wait_ns > 0 && clock_has_run_delay) {
        listed = (struct listed_wait *)thread->ring.position;
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_NOTHING, 0), 0);
        value = DWELL_WAIT_UNSETTLED;
    }
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_WAITED, value), reading->wait_ns);
    if (reading->wait_ns > 0)
        run_delay_tell(&thread->run_delay, &thread->clock, listed, reading->switches);
}

void thread_put_reading(struct thread *thread, const struct reading *reading)
{
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_TIME, 0), reading->until_ns);
    if (reading->paused_ns)
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_PAUSED, 0), reading->paused_ns);
    if (reading->has_cpu)
        put_wait(thread, reading);
    if (reading->user_ticks || reading->system_ticks)
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_KERNEL_TICKS, reading->user_ticks),
                 reading->system_ticks);
}

void thread_note_signal_stack(struct thread *thread, const stack_t *stack)
{
    thread->altstack_start = (uintptr_t)stack->ss_sp;
    thread->altstack_bytes = stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size;
    if (thread_make_room(thread, 1))
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_ALTSTACK, thread->altstack_start),
                 thread->altstack_bytes);
}

void thread_close_chunk(struct thread *thread)
{
    thread_take_position(thread);
    if (thread->ring.chunk && atomic_load(&thread->state) == THREAD_ACTIVE &&
        os_thread_exists(thread->clock.tid)) {
        struct reading reading = thread_clock_read(&thread->clock, os_now_ns(), true, false);

        thread_put_reading(thread, &reading);
        if (thread->clock.tid == os_tid())
            os_own_name(thread->ring.chunk->header.thread_name);
        else
            os_thread_name(thread->clock.tid, thread->ring.chunk->header.thread_name);
    }
    ring_seal(&thread->ring);
    thread_give_position(thread);
    atomic_store_explicit(&thread->writer->slow_gap, 0, memory_order_relaxed);
}

void thread_begin_chunk(struct thread *thread, uint32_t number)
{
    struct dwell_chunk_header *header;

    ring_open(&thread->ring, number);
    header = &thread->ring.chunk->header;
    header->tid = thread->clock.tid;
    header->cost = thread->calibration.cost;
    memcpy(header->thread_name, thread->name, sizeof thread->name);
    /* Pairs with a reader of the rings file, for which a thread other than 0 means that the header
     * is whole. */
    __atomic_store_n(&header->thread, thread->serial, __ATOMIC_RELEASE);
    /* Each chunk repeats the epoch and the signal stack, since a reader may start at any chunk. */
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_EPOCH, 0), thread->noted_epoch);
    if (thread->altstack_bytes)
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_ALTSTACK, thread->altstack_start),
                 thread->altstack_bytes);
}

static bool open_chunk(struct thread *thread)
{
    uint64_t now_ns = os_clock_ns(CLOCK_MONOTONIC_COARSE);
    uint32_t number;

    if (ring_backlog(&thread->ring) >= thread_chunks_worth_saving(thread))
        consumer_wake_unless_polling();
    if (!ring_await_backlog_below(&thread->ring, settings.ring_chunks) || !(number = pool_take()))
        return false;
    if (now_ns - thread->named_ns > NAME_REFRESH_NS) {
        os_own_name(thread->name);
        thread->named_ns = now_ns;
    }
    thread_begin_chunk(thread, number);
    return true;
}

bool thread_make_room(struct thread *thread, uint32_t slots)
{
    if (ring_has_room(&thread->ring, slots))
        return true;
    ring_seal(&thread->ring);
    return open_chunk(thread);
}
