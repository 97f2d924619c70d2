/* A processor runs a hook alongside the work next to it, so a hook can cost a function anything
 * from its whole time to nothing. The events of a probe are fenced, which stops that. Comparing
 * them with the ordinary events that follow gives each function a discount on the hooks' cost. */
#pragma once

#include "drain/sample.h"
#include "thread/calibration.h"

enum { OVERLAP_FRAMES = 64 };

struct overlap_sample {
    struct sample steps;
    size_t depth;
    uint64_t stack[OVERLAP_FRAMES + 3 * PROBE_EVENTS + 1]; /* Addresses; 0 is unknown. */
};

/* Before and after a chunk that starts with a probe is added. */
void overlap_begin(const struct dwell_encoder *encoder, struct overlap_sample *sample);
void overlap_learn(struct overlap_sample *sample, uint32_t fenced_ps);
void overlap_put_discounts(struct dwell_encoder *encoder, uint32_t fenced_ps);
