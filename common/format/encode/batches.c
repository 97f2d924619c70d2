#include "common/format/encode/batches.h"

#include <string.h>

struct count {
    uint32_t reached;
    bool is_known;
};

static struct count *find_count(struct dwell_buffer *counts, size_t serial)
{
    size_t bytes = (serial + 1) * sizeof(struct count);

    if (bytes > counts->bytes) {
        if (!dwell_buffer_reserve(counts, bytes))
            return NULL;
        memset((char *)counts->data + counts->bytes, 0, bytes - counts->bytes);
        counts->bytes = bytes;
    }
    return (struct count *)counts->data + serial;
}

struct dwell_batch batches_drop_repeats(struct dwell_encoder *encoder, struct dwell_batch batch,
                                        struct slots ahead)
{
    /* Pairs with the release in slot_store(). */
    uint64_t what =
        ahead.next < ahead.end ? __atomic_load_n(&ahead.next->what, __ATOMIC_ACQUIRE) : 0;
    uint64_t serial = dwell_slot_address(what);
    struct count *count;
    uint32_t end;

    if (what != dwell_note_what(DWELL_NOTE_COUNTED_FROM, serial) ||
        serial >> DWELL_COUNTER_SERIAL_BITS)
        return batch;
    if (!(count = find_count(&encoder->track->counts, serial))) {
        encoder->failed = true;
        return batch;
    }
    end = (uint32_t)ahead.next->when + batch.calls;
    if (count->is_known && (int32_t)(end - count->reached) <= 0)
        return (struct dwell_batch){0};
    if (count->is_known && end - count->reached < batch.calls)
        batch.calls = end - count->reached;
    *count = (struct count){end, true};
    return batch;
}
