/* Unwinds a thread's stack into a sample, and puts that in its ring.
 *
 * Frames are those that the program would have without the runtime. Only addresses of code are
 * kept. Signals must be blocked. */
#pragma once

#include "thread/thread.h"

struct sample {
    uint32_t count;
    bool is_counting; /* The thread was spending time that a stub adds. */
    struct sample_frame {
        uintptr_t address;   /* See struct dwell_sample_frame. */
        uintptr_t limit;     /* See DWELL_NOTE_FRAME. */
        bool may_be_counted; /* Its module is patched, and it is not known to be timed. */
    } frames[DWELL_SAMPLE_FRAMES_MAX];
};

/* For the calling thread, which a signal has interrupted. Returns false if it was in the runtime.
 */
bool sample_unwind_own(struct sample *sample, struct arch_registers registers);
/* For the drain. The thread may wake meanwhile, and the sample is then of no use. */
void sample_unwind_blocked(struct sample *sample, struct arch_registers registers);
/* Puts the frames from `first` on. The ring must have room for one slot more than those. */
void sample_put(struct thread *thread, const struct sample *sample, uint32_t first,
                enum dwell_sample_kind kind, uint64_t weight_ns);
