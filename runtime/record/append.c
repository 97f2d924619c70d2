/* The events that the fast path cannot take. */
#include "record/append.h"

#include "record/slow_path.h"
#include "session/session.h"
#include "store/loss.h"
#include "thread/thread.h"

static void append_on_slow_path(struct event event, uint64_t counter)
{
    struct slow_path path;

    event.what &= ~(uint64_t)DWELL_SLOT_UNTIMED;
    if (slow_path_enter(&path, counter))
        slow_path_leave(&path, &event);
    else
        loss_count_event();
}

void append_slowly(uint64_t what, uintptr_t stack, uint64_t counter, uint64_t cursor, uint64_t site,
                   uintptr_t hook)
{
    struct event event = {what, stack, site, hook};
    struct writer *writer = own_writer;

    if (writer->is_scratch)
        return;
    if ((int64_t)(cursor + event_step(event)) >= 0 && counter != 0 &&
        atomic_load_explicit(&writer->slow_gap, memory_order_relaxed) != 0 &&
        thread_clock_can_defer_read(&own_thread->clock, counter - writer->last_counter, counter)) {
        writer->last_counter = counter;
        append_fill(writer, event, counter, cursor);
        return;
    }
    if (writer != &idle_writer)
        cancel_claim(writer, event, cursor);
    slow_path_touch_stack();
    append_on_slow_path(event, counter);
}

static bool was_hole(const struct dwell_slot *slot)
{
    struct thread *thread = session_own_thread();
    bool was_passed;

    if (!thread)
        return false;
    os_lock(&thread->lock);
    was_passed = ring_reclaim_hole(&thread->ring, slot);
    os_unlock(&thread->lock);
    return was_passed;
}

void append_check_late_fill(uint64_t what, uintptr_t stack, struct dwell_slot *slot, uint64_t site,
                            uintptr_t hook)
{
    uint64_t signals;

    if (own_writer->is_scratch)
        return;
    slow_path_touch_stack();
    signals = os_block_signals();
    if (was_hole(slot))
        append_on_slow_path((struct event){what, stack, site, hook}, 0);
    os_restore_signals(signals);
}
