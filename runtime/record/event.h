/* An event on its way into a ring, and the claim of its slots. */
#pragma once

#include "ring/ring.h"
#include "thread/writer.h"

/* An event is one slot, or two if `site` is not 0. common/format/ring.h has their layout. */
struct event {
    uint64_t what;
    uintptr_t stack;
    uint64_t site;
    uintptr_t hook;
};

/* What claiming the event's slots adds to a cursor. */
static inline uint64_t event_step(struct event event)
{
    return event.site ? 2 * CURSOR_STEP : CURSOR_STEP;
}

/* Takes a claim back, unless a signal handler has claimed more since. */
static inline void cancel_claim(struct writer *writer, struct event event, uint64_t cursor)
{
    uint64_t expected = cursor + event_step(event);

    atomic_compare_exchange_strong_explicit(&writer->cursor, &expected, cursor,
                                            memory_order_relaxed, memory_order_relaxed);
}
