/* How a thread adds an event to its ring.
 *
 * It claims a slot with one instruction, tests one condition, and fills the slot. A signal handler
 * may add events at any point between: it claims the slots that follow. If the handler runs for so
 * long that the drain finds the first slot still empty, the drain sets that chunk aside, and the
 * interrupted hook, seeing that the cursor has moved, writes its event again.
 *
 * All else happens on the slow path, with signals blocked: see visit.h. */
#pragma once

#include "record/event.h"

/* `cursor` is from before the claim. `counter` is 0 if it was not read. */
void append_slowly(uint64_t what, uintptr_t stack, uint64_t counter, uint64_t cursor, uint64_t site,
                   uintptr_t hook);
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
    /* Pairs with the barrier in supply_and_flush(), which stands in for a fence here. */
    if (unlikely(atomic_load_explicit(&writer->cursor, memory_order_relaxed) !=
                 cursor + event_step(event)))
        append_check_late_fill(event.what, event.stack, slot, event.site, event.hook);
}

/* Read the counter before the claim: then a handler that comes between makes the gap negative,
 * which is very long. */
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
