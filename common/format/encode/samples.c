#include "common/format/encode/samples.h"

#include "common/format/encode/steps.h"
#include "common/format/encode/track.h"

enum { EXTENSION_BYTES_MAX = (1 << DWELL_EXTENSION_SHIFT) - 1 };

static bool are_frames(struct slots ahead, uint64_t count)
{
    if (count > DWELL_SAMPLE_FRAMES_MAX || count > (uint64_t)(ahead.end - ahead.next))
        return false;
    for (size_t i = 0; i < count; i++) {
        /* Pairs with the release in slot_store(). */
        if (!slot_is_note(__atomic_load_n(&ahead.next[i].what, __ATOMIC_ACQUIRE), DWELL_NOTE_FRAME))
            return false;
    }
    return true;
}

/* How many of the calls from `depth` outwards have a stack pointer of at most `limit`. */
static uint32_t count_calls(const struct dwell_track *track, uint32_t depth, uint64_t limit)
{
    uint32_t calls = 0;

    while (limit != 0 && calls < depth &&
           dwell_stack_height(track, slot_stack(track_frames(track)[depth - calls])) <=
               dwell_stack_height(track, limit))
        calls++;
    return calls;
}

static void put_frames(struct dwell_encoder *encoder, struct slots frames)
{
    for (uint32_t depth = encoder->track->depth; frames.next < frames.end && depth > 0;) {
        uint8_t bytes[EXTENSION_BYTES_MAX], *end = bytes;
        const uint8_t *limit = bytes + sizeof bytes - (size_t)2 * DWELL_VARINT_BYTES_MAX;

        for (uint64_t last = 0; frames.next < frames.end && depth > 0 && end < limit;
             frames.next++) {
            uint64_t address = dwell_slot_address(frames.next->what);
            uint32_t calls = count_calls(encoder->track, depth, frames.next->when);

            end = dwell_put_varint(end, dwell_zigzag(address - last) << 1 | (calls > 0));
            end = calls > 0 ? dwell_put_varint(end, calls) : end;
            last = address;
            depth -= calls;
        }
        steps_add_before_gap(encoder, DWELL_OP_EXTENSION);
        steps_add_extension(encoder, DWELL_EXTENSION_FRAMES, bytes, (size_t)(end - bytes));
    }
}

void samples_take(struct dwell_encoder *encoder, uint64_t value, uint64_t weight_ticks,
                  struct slots ahead)
{
    uint64_t count = value >> DWELL_SAMPLE_KIND_BITS, kind = value % (1 << DWELL_SAMPLE_KIND_BITS);
    uint8_t bytes[3 * DWELL_VARINT_BYTES_MAX], *end;

    if (encoder->track->depth == 0 || kind >= DWELL_SAMPLE_KINDS || !are_frames(ahead, count))
        return;
    put_frames(encoder, (struct slots){ahead.next, ahead.next + count});
    end = dwell_put_varint(bytes, kind);
    end = dwell_put_varint(end, weight_ticks);
    end = dwell_put_varint(end, encoder->track->epoch);
    steps_add(encoder, DWELL_OP_EXTENSION);
    steps_add_extension(encoder, DWELL_EXTENSION_SAMPLE, bytes, (size_t)(end - bytes));
    encoder->block.flags |= DWELL_BLOCK_SAMPLES;
    encoder->block.samples += kind != DWELL_SAMPLE_BLOCKED && weight_ticks > 0;
}
