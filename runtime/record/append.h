/* How a thread adds an event to its ring. An event goes one of three ways:
 *
 *   1. The fast path, inlined in the hooks, claims a slot with one instruction and fills it, if
 *      the chunk has room and the gap since the last event is below the writer's `slow_gap`.
 *   2. After a longer gap, append_slowly() still fills the slot if the CPU clock need not be read
 *      yet. clock/thread_clock.h says when it must be.
 *   3. Otherwise the claim is cancelled, and the event takes the slow path: see slow_path.h.
 *
 * A signal handler may add events between the claim and the fill. It claims the slots that follow.
 * If it runs for so long that the drain finds the first slot still empty, the slot is a hole
 * (ring/holes.h). The interrupted hook then sees that the cursor has moved, and records its event
 * again. */
#pragma once

#include "record/event.h"

/* `cursor` is from before the claim. `counter` is 0 if it was not read. */
void append_slowly(uint64_t what, uintptr_t stack, uint64_t counter, uint64_t cursor, uint64_t site,
                   uintptr_t hook);
/* The cursor moved before `slot` was filled. Records the event again if the drain missed it. */
void append_check_late_fill(uint64_t what, uintptr_t stack, struct dwell_slot *slot, uint64_t site,
                            uintptr_t hook);

static inline __attribute__((always_inline)) void
append_fill(struct writer *writer, struct event event, uint64_t counter, uint64_t cursor)
{
    struct dwell_slot *slot = cursor_slot(cursor);

    if (event.site)
        slot_store(slot + 1, event.site, event.hook);
    slot_store(slot, event.what, dwell_slot_when(event.stack, counter));
    atomic_signal_fence(memory_order_seq_cst);
    /* Pairs with os_barrier_all_threads() in drain/supply.c and drain/blocked_threads.c, which
     * spares this path a real fence. */
    if (unlikely(atomic_load_explicit(&writer->cursor, memory_order_relaxed) !=
                 cursor + event_step(event)))
        append_check_late_fill(event.what, event.stack, slot, event.site, event.hook);
}

/* The caller reads the counter before the claim. If a signal handler records events in between, the
 * gap is negative, which as an unsigned number sends the event down the slow path. */
static inline __attribute__((always_inline)) void append_event(struct event event, uint64_t counter,
                                                               bool is_timed)
{
    struct writer *writer = own_writer;
    uint64_t cursor = arch_claim(&writer->cursor, event_step(event));
    uint64_t gap = is_timed ? counter - writer->last_counter : 0;

    if (unlikely((int64_t)(cursor + event_step(event)) < 0 ||
                 gap >= atomic_load_explicit(&writer->slow_gap, memory_order_relaxed))) {
        append_slowly(event.what, event.stack, counter, cursor, event.site, event.hook);
        return;
    }
    if (is_timed)
        writer->last_counter = counter;
    else
        event.what |= DWELL_SLOT_UNTIMED;
    append_fill(writer, event, counter, cursor);
}

/* Appends an event that has no time, unless that would take the slow path. */
static inline bool append_if_room(struct event event)
{
    struct writer *writer = own_writer;
    uint64_t cursor = arch_claim(&writer->cursor, event_step(event));

    if ((int64_t)(cursor + event_step(event)) < 0 ||
        atomic_load_explicit(&writer->slow_gap, memory_order_relaxed) == 0) {
        cancel_claim(writer, event, cursor);
        return false;
    }
    event.what |= DWELL_SLOT_UNTIMED;
    append_fill(writer, event, 0, cursor);
    return true;
}
