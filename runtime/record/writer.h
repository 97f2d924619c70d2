/* How a thread adds an event to its ring.
 *
 * It claims a slot with one instruction, tests one condition, and fills the slot. A signal handler
 * may add events at any point between: it claims the slots that follow. If the handler runs for so
 * long that the drain finds the first slot still empty, the drain sets that chunk aside, and the
 * interrupted hook, seeing that the cursor has moved, writes its event again.
 *
 * All else happens on the slow path, with signals blocked: see visit.h. */
#pragma once

#include "dwell/ring.h"
#include "os/os.h"
#include "record/clock.h"

/* A cursor is the number of free slots above the address of the next. */
enum { CURSOR_ROOM_SHIFT = 48 };
#define CURSOR_STEP (sizeof(struct dwell_slot) - (UINT64_C(1) << CURSOR_ROOM_SHIFT))
#define CURSOR_ADDRESS_MASK ((UINT64_C(1) << CURSOR_ROOM_SHIFT) - 1)

/* The calls entered during a pause: see paused_calls.h. */
struct paused_calls {
    _Atomic uint64_t state; /* A count of changes above the depth. */
    struct dwell_slot *frames;
    uint32_t capacity;
    _Atomic uint32_t reopened; /* The drain has put so many of the frames in the ring. */
};

/* The hot part of a thread's state. A child process finds it zeroed, and so takes the slow path. */
struct writer {
    _Alignas(64) _Atomic uint64_t cursor;
    uint64_t last_counter;
    /* A gap between events of this many counts takes the slow path. Any thread may store 0. */
    _Atomic uint64_t slow_gap;
    int64_t probe_events;     /* So many more are fenced. */
    uint64_t untimed_verdict; /* VERDICT_UNTIMED, except while every call is timed as a sample. */
    struct paused_calls paused;
    uintptr_t outermost_stack, outermost_address; /* Under --unwind. */
    struct unwinder *unwinder;                    /* Likewise. */
    bool is_scratch;                              /* It only serves to time the hooks. */
};

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* Never NULL: a new thread shares `idle_writer`, which has no room. */
extern THREAD_LOCAL struct writer *own_writer;
extern struct writer idle_writer;

/* An event is one slot, or two if `site` is not 0. */
struct event {
    uint64_t what;
    uintptr_t stack;
    uint64_t site;
    uintptr_t hook;
};

/* `cursor` is from before the claim. `counter` is 0 if it was not read. */
void writer_append_slowly(uint64_t what, uintptr_t stack, uint64_t counter, uint64_t cursor,
                          uint64_t site, uintptr_t hook);
void writer_check_late_fill(uint64_t what, uintptr_t stack, struct dwell_slot *slot, uint64_t site,
                            uintptr_t hook);

/* Gives the tracer the time since the anchor that ended a visit, unless there were events since. */
void writer_note_return(struct moment anchor);

static inline uint64_t writer_anchor(uint64_t counter)
{
    return dwell_note_what(DWELL_NOTE_ANCHOR, clock_scale() << DWELL_SLOT_TIME_BITS |
                                                  (counter & DWELL_SLOT_TIME_MASK));
}

static inline struct dwell_slot *cursor_slot(uint64_t cursor)
{
    return (struct dwell_slot *)(cursor & CURSOR_ADDRESS_MASK);
}

static inline uint64_t event_step(struct event event)
{
    return event.site ? 2 * CURSOR_STEP : CURSOR_STEP;
}

static inline void slot_store(struct dwell_slot *slot, uint64_t what, uint64_t when)
{
    slot->when = when;
    /* Publishes the slot. Pairs with the acquires in the encoder's slots.c. */
    __atomic_store_n(&slot->what, what, __ATOMIC_RELEASE);
}

static inline __attribute__((always_inline)) void
writer_fill(struct writer *writer, struct event event, uint64_t counter, uint64_t cursor)
{
    struct dwell_slot *slot = cursor_slot(cursor);

    if (event.site)
        slot_store(slot + 1, event.site, event.hook);
    slot_store(slot, event.what, dwell_slot_when(event.stack, counter));
    atomic_signal_fence(memory_order_seq_cst);
    /* Pairs with the barrier in rounds_save_everything(), which stands in for a fence here. */
    if (unlikely(atomic_load_explicit(&writer->cursor, memory_order_relaxed) !=
                 cursor + event_step(event)))
        writer_check_late_fill(event.what, event.stack, slot, event.site, event.hook);
}

/* Read the counter before the claim: then a handler that comes between makes the gap negative,
 * which is very long. */
static inline __attribute__((always_inline)) void writer_append(struct event event,
                                                                uint64_t counter, bool is_timed)
{
    struct writer *writer = own_writer;
    uint64_t cursor = arch_claim(&writer->cursor, event_step(event));
    uint64_t gap = is_timed ? counter - writer->last_counter : 0;

    if (unlikely((int64_t)(cursor + event_step(event)) < 0 ||
                 gap >= atomic_load_explicit(&writer->slow_gap, memory_order_relaxed))) {
        writer_append_slowly(event.what, event.stack, counter, cursor, event.site, event.hook);
        return;
    }
    if (is_timed)
        writer->last_counter = counter;
    else
        event.what |= DWELL_SLOT_UNTIMED;
    writer_fill(writer, event, counter, cursor);
}
