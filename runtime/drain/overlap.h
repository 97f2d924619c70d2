/* Corrects the cost of the hooks for each function.
 *
 * A processor runs a hook's instructions alongside those around them, so a hook can cost a function
 * anything from its whole time to nothing. The events of a probe are timed between fences, which
 * prevent that overlap. Comparing them with the ordinary events that follow gives each function a
 * discount: the part of a hook's cost that is not to be subtracted from its time. */
#pragma once

#include "drain/sample.h"
#include "thread/calibration.h"

enum { OVERLAP_FRAMES = 64 };

struct overlap_sample {
    struct sample steps;
    size_t depth;
    uint64_t stack[OVERLAP_FRAMES + 3 * PROBE_EVENTS + 1]; /* Addresses; 0 is unknown. */
};

/* Call these two before and after encoding a chunk that starts with a probe. */
void overlap_begin(const struct dwell_encoder *encoder, struct overlap_sample *sample);
void overlap_learn(struct overlap_sample *sample, uint32_t fenced_ps);
/* Gives the functions of the encoder's block their discounts. */
void overlap_put_discounts(struct dwell_encoder *encoder, uint32_t fenced_ps);
