#include "common/format/encode/values.h"

#include "common/format/encode/steps.h"

#include <string.h>

/* Returns false if the thread was killed before it had written all of the text. */
static bool copy_text(uint8_t *text, uint64_t length, struct slots ahead)
{
    for (size_t done = 0; done < length; done += sizeof(uint64_t), ahead.next++) {
        /* Pairs with the release in slot_store(). */
        if (length > DWELL_STRING_BYTES_MAX || ahead.next == ahead.end ||
            !slot_is_note(__atomic_load_n(&ahead.next->what, __ATOMIC_ACQUIRE), DWELL_NOTE_BYTES))
            return false;
        memcpy(text + done, &ahead.next->when, sizeof(uint64_t));
    }
    return true;
}

void values_take(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead)
{
    struct dwell_value_note note = dwell_value_note_unpack(slot);
    uint8_t bytes[VALUE_NUMBER_BYTES_MAX + DWELL_STRING_BYTES_MAX];
    uint8_t *end = values_put(bytes, note);

    if (note.form >= DWELL_FORM_TEXT) {
        if (!copy_text(end, note.number, ahead))
            return;
        end += note.number;
    }
    steps_add_before_gap(encoder, DWELL_OP_EXTENSION);
    encoder->failed |=
        !dwell_buffer_append(&encoder->streams[DWELL_STREAM_ARGS], bytes, (size_t)(end - bytes));
    encoder->block.flags |= DWELL_BLOCK_VALUES;
}
