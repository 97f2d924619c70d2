/* Turns the notes of an argument or a return value into a step. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* `slot` is a DWELL_NOTE_VALUE. */
void values_take(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead);
