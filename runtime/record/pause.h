/* Pausing. A paused thread keeps only the stack of calls that it has entered since, so that they
 * can be reopened. It still records leaving a call that was open before, which is rare. */
#pragma once

#include "record/visit.h"

bool pause_is_on(void);
/* For the drain, or while there is none. */
void pause_switch(bool is_paused);
/* For the program's threads. */
void pause_request(bool is_paused);

void pause_track_slowly(uint64_t what, uintptr_t stack);
/* Whether the note concerns only calls that were entered during the pause. */
bool pause_absorbs_note(enum dwell_note note, uintptr_t stack);
/* The first comes before a visit, since it may need the drain, and the second during it. */
void pause_drop_excluded_calls(void);
void pause_reopen_calls(struct visit *visit, struct reading *reading);

/* A signal handler leaves the stack as it found it, so claiming the entry first is enough. */
static inline __attribute__((always_inline)) void pause_track(uint64_t what, uintptr_t stack)
{
    struct writer *writer = own_writer;
    struct dwell_slot *top = writer->paused_top;

    if (what & DWELL_SLOT_ENTER) {
        if (likely(top != writer->paused_end)) {
            writer->paused_top = top + 1;
            atomic_signal_fence(memory_order_seq_cst);
            *top = (struct dwell_slot){what, stack};
            return;
        }
    } else if (likely(top != writer->paused_base &&
                      (top[-1].what ^ what) <= DWELL_SLOT_KIND_MASK)) {
        writer->paused_top = top - 1;
        return;
    }
    pause_track_slowly(what, stack);
}
