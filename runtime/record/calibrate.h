/* Measures what the hooks cost, on the thread that pays it and all through the run. */
#pragma once

#include "record/ring.h"

/* In one chunk of so many, the hooks are measured and the first events are a probe: see
 * drain/overlap.h. */
enum { PROBE_PERIOD_CHUNKS = 13, PROBE_EVENTS = 256 };

static inline bool chunk_has_probe(uint32_t number)
{
    return number % PROBE_PERIOD_CHUNKS == 1;
}

/* Updates ring->cost, which is then never 0. Only during a visit. */
void calibrate(struct ring *ring);
/* Under --clock=exact, each event takes as long to leave the slow path as it took to reach it. */
void calibrate_note_arrival(struct ring *ring, uint64_t delay_ns);
