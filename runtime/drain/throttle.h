/* --throttle: finds from the timed calls which functions are tiny and hot, has the hooks only count
 * those, and estimates what one call of each takes. */
#pragma once

#include "drain/sample.h"

/* Learns from the timed calls of a chunk. `scratch` is working memory that the caller owns. */
void throttle_learn(struct sample sample, struct dwell_buffer *scratch);
/* Gives the functions of the encoder's block their estimates. */
void throttle_put_estimates(struct dwell_encoder *encoder);
