/* What the drain knows of a thread's calls that a rule of --snapshot-if applies to. */
#pragma once

#include "common/base/buffer.h"

#include <stdatomic.h>

/* Zeroed, it is that of a new thread. All but `settled_ns` belong to the drain thread that has
 * claimed the thread's encoding. */
struct call_watch {
    uint32_t serial; /* Of the thread that it describes. */
    /* The calls that the saved blocks have left open, or suspended: see drain/slow_calls.c. */
    struct dwell_buffer open, suspended;
    uint64_t program_ticks; /* A clock that stands still while the tracer runs, and in a pause. */
    uint64_t reported_ns;   /* When the latest slow call ended. */
    /* Every such call that began earlier has ended, and has been reported if it was slow. */
    _Atomic uint64_t settled_ns;
    /* How far the drain has looked into the open chunk, and whether it found no call open. */
    uint32_t seen_chunk, seen_slots;
    bool was_settled;
};
