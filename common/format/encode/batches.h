/* Keeps the calls of a counter from being counted twice: see DWELL_NOTE_COUNTED_FROM. */
#pragma once

#include "common/format/encode/lookahead.h"

/* Returns the batch without the calls that earlier ones had. `ahead` follows its note. */
struct dwell_batch batches_drop_repeats(struct dwell_encoder *encoder, struct dwell_batch batch,
                                        struct slots ahead);
