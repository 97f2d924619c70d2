/* What the hooks cost one thread. The thread measures it, and the drain puts it in the blocks. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* In one chunk of every PROBE_PERIOD_CHUNKS, the thread measures its hooks again, and the first
 * PROBE_EVENTS events are a probe: they are timed between fences. drain/overlap.h says why. */
enum { PROBE_PERIOD_CHUNKS = 13, PROBE_EVENTS = 256 };

static inline bool chunk_has_probe(uint32_t number)
{
    return number % PROBE_PERIOD_CHUNKS == 1;
}

enum { SCRATCH_SLOTS = 96 };

struct calibration {
    struct dwell_cost cost;
    _Atomic uint32_t fenced_ps; /* A hook's cost in a probe, or 0. The drain reads it unordered. */
    uint32_t libcall_total_ps;  /* The cost of a hook and of the trampoline of --libcalls. */
    int32_t spread_ps;          /* How far samples lie from the mean, on average. */
    struct dwell_slot scratch[SCRATCH_SLOTS]; /* Takes the events made while measuring. */
};
