/* Under --throttle: learns from the timed calls which functions are tiny and hot, stops the timing
 * of those, and keeps an estimate of what one call of each takes. */
#pragma once

#include "dwell/encoder.h"

/* Where the steps of one chunk begin. */
struct throttle_sample {
    size_t first_step, first_gap;
};

struct throttle_sample throttle_mark(const struct dwell_encoder *encoder);
/* Learns from the steps since the mark, if they were all timed. `scratch` is the caller's to keep.
 */
void throttle_learn(const struct dwell_encoder *encoder, struct throttle_sample sample,
                    struct dwell_buffer *scratch);
void throttle_put_estimates(struct dwell_encoder *encoder);
/* In a child process. */
void throttle_forget_lock(void);
