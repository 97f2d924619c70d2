/* Under --throttle: learns from the timed calls which functions are tiny and hot, stops the timing
 * of those, and keeps an estimate of what one call of each takes. */
#pragma once

#include "drain/sample.h"

/* Learns from the calls of a chunk that were timed. `scratch` is the caller's to keep. */
void throttle_learn(struct sample sample, struct dwell_buffer *scratch);
void throttle_put_estimates(struct dwell_encoder *encoder);
