/* What the hooks do during a pause: they maintain the stack of thread/paused_stack.h. */
#pragma once

#include "process/mode.h"
#include "thread/paused_stack.h"

void paused_calls_track_slowly(uint64_t what, uintptr_t stack);
/* Whether the note concerns only calls that were entered during the pause. */
bool paused_calls_absorb_note(enum dwell_note note, uintptr_t stack);

static inline __attribute__((always_inline)) void paused_calls_track(uint64_t what, uintptr_t stack)
{
    struct writer *writer = own_writer;
    struct paused_calls *calls = &writer->paused;
    uint64_t state = atomic_load_explicit(&calls->state, memory_order_relaxed);
    uint32_t depth = (uint32_t)state, reopened;

    atomic_signal_fence(memory_order_seq_cst);
    reopened = atomic_load_explicit(&calls->reopened, memory_order_relaxed);
    if (what & DWELL_SLOT_ENTER) {
        if (likely(depth < calls->capacity && depth >= reopened && pause_is_on())) {
            /* Read `frames` after `capacity`: make_room() in a signal handler sets them in that
             * order. */
            atomic_signal_fence(memory_order_seq_cst);
            calls->frames[depth] = (struct dwell_slot){what, stack};
            atomic_store_explicit(&writer->slow_gap, 0, memory_order_relaxed);
            if (likely(arch_replace(&calls->state, state, state + PAUSED_CHANGE + 1)))
                return;
        }
    } else if (likely(depth > reopened &&
                      (calls->frames[depth - 1].what ^ what) <= DWELL_SLOT_KIND_MASK &&
                      arch_replace(&calls->state, state, state + PAUSED_CHANGE - 1))) {
        return;
    }
    paused_calls_track_slowly(what, stack);
}
