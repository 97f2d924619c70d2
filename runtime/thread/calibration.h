/* What the hooks cost one thread. The thread measures it, and the drain puts it in the blocks. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* In one chunk of so many, the hooks are measured and the first events are a probe: see
 * drain/overlap.h. */
enum { PROBE_PERIOD_CHUNKS = 13, PROBE_EVENTS = 256 };

static inline bool chunk_has_probe(uint32_t number)
{
    return number % PROBE_PERIOD_CHUNKS == 1;
}

enum { SCRATCH_SLOTS = 96 };

struct calibration {
    struct dwell_cost cost;
    _Atomic uint32_t fenced_ps; /* The cost of a hook in a probe, or 0. Any recent value will do. */
    uint32_t libcall_total_ps;
    int32_t spread_ps;
    struct dwell_slot scratch[SCRATCH_SLOTS]; /* For the events of the calls that are timed. */
};
