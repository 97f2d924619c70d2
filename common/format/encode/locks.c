#include "common/format/encode/locks.h"

#include "common/format/encode/steps.h"
#include "common/format/locks.h"

void locks_take(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead)
{
    struct dwell_lock_event event = dwell_lock_unpack(slot_stack(slot));
    uint8_t bytes[6 * DWELL_VARINT_BYTES_MAX], *end;

    /* The second slot was stored before the first, which the caller has acquired. */
    if (ahead.next == ahead.end || !slot_is_note(ahead.next->what, DWELL_NOTE_LOCK_SITE))
        return;
    end = dwell_put_varint(bytes, event.op);
    end = dwell_put_varint(end, encoder->track->epoch);
    end = dwell_put_varint(end, dwell_slot_address(slot.what));
    end = dwell_put_varint(end, dwell_slot_address(ahead.next->what));
    end = dwell_put_varint(end, dwell_zigzag((uint64_t)event.site.release_offset));
    end =
        dwell_put_varint(end, dwell_zigzag(encoder->track->now - ahead.next->when / DWELL_TICK_NS));
    steps_add(encoder, DWELL_OP_EXTENSION);
    steps_add_extension(encoder, DWELL_EXTENSION_LOCK, bytes, (size_t)(end - bytes));
}
