/* Turns the notes of an argument or a return value into a step. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"
#include "common/format/value_plan.h"

/* `slot` is a DWELL_NOTE_VALUE. */
void values_take(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead);

enum {
    VALUE_HEAD_BYTES = 2,
    VALUE_NUMBER_BYTES_MAX = VALUE_HEAD_BYTES + 2 * DWELL_VARINT_BYTES_MAX
};
static_assert(DWELL_EXTENSION_VALUE > 0 && DWELL_EXTENSION_VALUE << DWELL_EXTENSION_SHIFT < 1 << 14,
              "the head is a varint of two bytes");

/* Writes the arguments of a value's step up to its text, which follows. Returns where that goes. */
static inline uint8_t *values_put(uint8_t *out, struct dwell_value_note note)
{
    uint8_t *body = out + VALUE_HEAD_BYTES;
    uint8_t *end = dwell_put_varint(body, (uint64_t)note.variable << DWELL_FORM_BITS | note.form);
    uint64_t text_bytes = note.form >= DWELL_FORM_TEXT ? note.number : 0;

    if (note.form == DWELL_FORM_NUMBER)
        end = dwell_put_varint(end, note.number);
    dwell_put_varint(out, DWELL_EXTENSION_VALUE << DWELL_EXTENSION_SHIFT |
                              (uint8_t)((uint64_t)(end - body) + text_bytes));
    return end;
}
