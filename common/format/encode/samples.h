/* Turns the notes of a sample into extensions, and finds which of its frames hold the open calls.
 */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* `value` is that of the DWELL_NOTE_SAMPLE. A sample whose frames are not all there is dropped. */
void samples_take(struct dwell_encoder *encoder, uint64_t value, uint64_t weight_ticks,
                  struct slots ahead);
