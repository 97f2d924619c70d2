/* Appends steps to the open block, one at a time.
 *
 * The time since the last step gathers in the open gap. The next step takes that gap: as a count of
 * ticks if it is short and has no parts, or else as an entry of the gaps stream. */
#pragma once

#include "common/format/encoder.h"

/* Makes room for `count` steps. */
bool steps_reserve(struct dwell_encoder *encoder, size_t count);
/* Returns the open gap, and opens one if there is none. */
struct dwell_gap *steps_open_gap(struct dwell_encoder *encoder);
/* Adds a step that takes the open gap, if there is one. */
void steps_add(struct dwell_encoder *encoder, uint32_t op);
/* If a gap is open, adds a step that takes it and does nothing. */
void steps_close_gap(struct dwell_encoder *encoder);
/* Adds a step that takes no time, and leaves the open gap for a later step. */
void steps_add_before_gap(struct dwell_encoder *encoder, uint32_t op);
void steps_add_argument(struct dwell_encoder *encoder, uint64_t value);
/* Adds the arguments of a DWELL_OP_EXTENSION. */
void steps_add_extension(struct dwell_encoder *encoder, enum dwell_extension kind,
                         const void *bytes, size_t length);
void put_varint(struct dwell_encoder *encoder, struct dwell_buffer *buffer, uint64_t value);
