/* The events that the fast path cannot take. */
#include "record/hooks.h"
#include "record/visit.h"

struct writer idle_writer;
THREAD_LOCAL struct writer *own_writer = &idle_writer;

/* A program may recover from a stack overflow, but not while signals are blocked. So if a visit
 * would run out of stack, the fault comes here. Reading harms nothing that lies beyond a stack. */
static __attribute__((noinline)) void probe_stack(void)
{
    enum { VISIT_STACK_BYTES = 1536 };
    char room[VISIT_STACK_BYTES];
    const volatile char *deepest;

    __asm__("" : "=r"(deepest) : "0"(room));
    (void)*deepest;
}

static void append_in_visit(struct event event, uint64_t counter)
{
    struct visit visit;

    event.what &= ~(uint64_t)DWELL_SLOT_UNTIMED;
    if (visit_begin(&visit, counter))
        visit_end(&visit, &event);
    else
        hooks_count_lost();
}

/* Takes a claim back, unless a signal handler has claimed more since. */
static void cancel_claim(struct writer *writer, struct event event, uint64_t cursor)
{
    uint64_t expected = cursor + event_step(event);

    atomic_compare_exchange_strong_explicit(&writer->cursor, &expected, cursor,
                                            memory_order_relaxed, memory_order_relaxed);
}

void writer_append_slowly(uint64_t what, uintptr_t stack, uint64_t counter, uint64_t cursor,
                          uint64_t site, uintptr_t hook)
{
    struct event event = {what, stack, site, hook};
    struct writer *writer = own_writer;

    if (writer->is_scratch)
        return;
    if ((int64_t)(cursor + event_step(event)) >= 0 && counter != 0 &&
        atomic_load_explicit(&writer->slow_gap, memory_order_relaxed) != 0 &&
        thread_clock_may_wait(&own_ring->clock, counter - writer->last_counter, counter)) {
        writer->last_counter = counter;
        writer_fill(writer, event, counter, cursor);
        return;
    }
    if (writer != &idle_writer)
        cancel_claim(writer, event, cursor);
    probe_stack();
    append_in_visit(event, counter);
}

/* Signals are unblocked, so this goes like a hook. A note that is filled in late is not missed. */
void writer_note_return(struct moment anchor)
{
    const struct event note = {0};
    struct writer *writer = own_writer;
    uint64_t counter = clock_counter();
    uint64_t cursor = arch_claim(&writer->cursor, event_step(note));

    if ((int64_t)(cursor + event_step(note)) < 0 || writer->last_counter != anchor.counter ||
        atomic_load_explicit(&writer->slow_gap, memory_order_relaxed) == 0) {
        cancel_claim(writer, note, cursor);
        return;
    }
    writer->last_counter = counter;
    thread_clock_defer(&own_ring->clock, counter - anchor.counter);
    slot_store(cursor_slot(cursor), writer_anchor(counter),
               anchor.ns + clock_counts_to_ns(counter - anchor.counter));
}

void writer_check_late_fill(uint64_t what, uintptr_t stack, struct dwell_slot *slot, uint64_t site,
                            uintptr_t hook)
{
    uint64_t signals;

    if (own_writer->is_scratch)
        return;
    probe_stack();
    signals = os_block_signals();
    if (ring_reclaim_hole(visit_current_ring(), slot))
        append_in_visit((struct event){what, stack, site, hook}, 0);
    os_restore_signals(signals);
}
