/* Turns the two slots of a lock's event into an extension. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

void locks_take(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead);
