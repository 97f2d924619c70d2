/* The calls that a thread has entered during a pause, and not yet left. They are kept so that they
 * can be reopened: by the thread on its next visit, or by the drain if the thread is blocked.
 *
 * A signal handler can come anywhere in a hook, and recording can resume meanwhile. So a hook makes
 * its change with one instruction, which fails if anything has changed since it looked. An entry
 * also sends the next event down the slow path, so that nothing is recorded beneath a frame that
 * has not been reopened.
 *
 * The drain never changes the stack. It only raises `reopened`, with the ring's lock held. At most
 * one hook that began in the pause can still enter a call without that lock. */
#pragma once

#include "record/pause.h"
#include "record/visit.h"

#define PAUSED_CHANGE (UINT64_C(1) << 32)

void paused_calls_track_slowly(uint64_t what, uintptr_t stack);
/* Whether the note concerns only calls that were entered during the pause. */
bool paused_calls_absorb_note(enum dwell_note note, uintptr_t stack);
/* Whether the ring is behind the stack. */
bool paused_calls_are_pending(const struct ring *ring);
/* False for a thread that was paused all along, and that the drain has not found blocked. */
bool paused_calls_thread_has_begun(const struct ring *ring);

/* The first comes before a visit, since it may need the drain, and the second during it. */
void paused_calls_mark_excluded(void);
void paused_calls_reopen(struct ring *ring, struct reading *reading);
/* For the drain. The ring's chunk must have room for these slots, so some frames may be left. */
enum { PAUSED_CALLS_BATCH_SLOTS = 512 };
void paused_calls_reopen_batch(struct ring *ring, struct reading *reading);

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
            /* The frames are at least as new as the capacity. */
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
