/* Begins and finishes a block: its header, its table and the packed form of its times. */
#include "common/format/encode/contexts.h"
#include "common/format/encode/origins.h"
#include "common/format/encode/steps.h"
#include "common/format/encode/switches.h"
#include "common/format/encode/track.h"

#include <string.h>

/* A stack is written whole if it has at most CHECKPOINT_DEPTH frames, or if so many steps per frame
 * have passed since it last was. That bounds the share of a trace that deep stacks take. */
enum { CHECKPOINT_DEPTH = 128, CHECKPOINT_STEPS_PER_FRAME = 16 };

static void put_frame(struct dwell_encoder *encoder, struct dwell_buffer *out,
                      struct dwell_slot frame, const struct dwell_origin *origin,
                      uint64_t *last_stack)
{
    put_varint(encoder, out, origins_add(encoder, origin));
    put_varint(encoder, out, (uint16_t)frame.what >> DWELL_SLOT_TAG_SHIFT);
    put_varint(encoder, out, dwell_zigzag(slot_stack(frame) - *last_stack));
    *last_stack = slot_stack(frame);
}

static void put_frames(struct dwell_encoder *encoder, struct dwell_buffer *out, uint32_t first)
{
    struct dwell_track *track = encoder->track;
    uint64_t last_stack = 0;

    for (uint32_t depth = first; depth <= track->depth && !encoder->failed; depth++) {
        struct dwell_origin origin = frame_origin(encoder, depth);

        ((struct dwell_origin *)track->origins.data)[depth] = origin;
        put_frame(encoder, out, track_frames(track)[depth], &origin, &last_stack);
    }
}

/* Writes the suspended stacks, which a reader needs to encode what is left in the thread's ring.
 * dwell_decode_suspended() reads them. */
static void put_suspended(struct dwell_encoder *encoder, struct dwell_buffer *out)
{
    struct dwell_contexts *contexts = &encoder->track->suspended;
    const struct dwell_stacks *stacks = &encoder->track->stacks;
    bool is_listed;

    if (!stacks->are_many)
        return;
    contexts->unlisted_steps += encoder->block.steps;
    is_listed =
        contexts->frame_count <= CHECKPOINT_DEPTH ||
        contexts->unlisted_steps >= (uint64_t)contexts->frame_count * CHECKPOINT_STEPS_PER_FRAME;
    put_varint(encoder, out,
               (is_listed ? DWELL_STACKS_LISTED : 0) |
                   (stacks->are_copied ? DWELL_STACKS_COPIED : 0));
    put_varint(encoder, out, (uint16_t)stacks->root_what >> DWELL_SLOT_TAG_SHIFT);
    if (!is_listed)
        return;
    contexts->unlisted_steps = 0;
    for (uint32_t number = 0; (number = contexts_before(contexts, number));) {
        const struct context *context = context_at(contexts, number);
        uint64_t last_stack = 0;

        if (context->was_ended)
            continue;
        put_varint(encoder, out, context->depth);
        put_varint(encoder, out, context->is_noted ? context->stack : 0);
        for (uint32_t frame = context->outermost; frame;) {
            const struct saved_frame *saved = saved_frame_at(contexts, frame);

            put_frame(encoder, out, saved->frame, &saved->origin, &last_stack);
            frame = saved->inner;
        }
    }
}

void dwell_encoder_begin(struct dwell_encoder *encoder, struct dwell_track *track, uint32_t flags)
{
    if (track->depth <= CHECKPOINT_DEPTH || track->block_number == 0 ||
        track->steps_since_checkpoint >= (uint64_t)track->depth * CHECKPOINT_STEPS_PER_FRAME)
        flags |= DWELL_BLOCK_CHECKPOINT;
    if (track->block_number == 0)
        track->inherited_depth = track->depth < UINT16_MAX ? track->depth : UINT16_MAX;
    flags |= track->inherited_depth << DWELL_BLOCK_INHERITED_SHIFT;
    encoder->block = (struct dwell_block){.number = track->block_number++,
                                          .start_ns = track->now * DWELL_TICK_NS,
                                          .start_depth = track->depth,
                                          .min_depth = track->depth,
                                          .flags = flags};
    encoder->track = track;
    encoder->failed = !track_reserve(track, 0);
    encoder->holes.bytes = encoder->text_bytes = 0;
    encoder->gap_is_open = false;
    encoder->unread_gap = encoder->gaps.bytes = encoder->start_stack.bytes = 0;
    encoder->read_ticks = 0;
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        encoder->streams[i].bytes = 0;
    encoder->unseen_switches.count = encoder->unseen_switches.long_count = 0;
    encoder->unseen_switches.long_ticks = 0;
    contexts_trim(&track->suspended);
    origins_clear(encoder);
    if (flags & DWELL_BLOCK_CHECKPOINT) {
        track->steps_since_checkpoint = 0;
        put_frames(encoder, &encoder->start_stack, 1);
    }
}

static void put_table(struct dwell_encoder *encoder)
{
    struct dwell_buffer *out = &encoder->streams[DWELL_STREAM_TABLE];
    const struct dwell_origin *origins;
    struct dwell_origin last = {0};

    /* The suspended stacks end the table, but are encoded first because they can add origins. */
    encoder->scratch.bytes = 0;
    put_suspended(encoder, &encoder->scratch);
    origins = encoder->origins.data;
    encoder->block.origins = (uint32_t)(encoder->origins.bytes / sizeof *origins);
    for (uint32_t i = 0; i < encoder->block.origins; last = origins[i++]) {
        const struct dwell_origin *origin = &origins[i];
        bool has_more = origin->epoch != last.epoch || origin->is_unwound != last.is_unwound;

        put_varint(encoder, out, dwell_zigzag(origin->address - last.address) << 1 | has_more);
        if (has_more)
            put_varint(encoder, out, (uint64_t)origin->epoch << 1 | origin->is_unwound);
        if (encoder->block.flags & DWELL_BLOCK_SITES) {
            put_varint(encoder, out, dwell_zigzag(origin->caller - last.caller));
            put_varint(encoder, out, dwell_zigzag(origin->hook - last.hook));
        }
        if (encoder->block.flags & DWELL_BLOCK_ESTIMATES)
            put_varint(encoder, out, origin->estimate_ps);
        if (encoder->block.flags & DWELL_BLOCK_DISCOUNTS)
            put_varint(
                encoder, out,
                dwell_zigzag((uint64_t)(int64_t)(origin->discount_ps / DWELL_DISCOUNT_UNIT_PS)));
    }
    if (!dwell_buffer_append(out, encoder->start_stack.data, encoder->start_stack.bytes))
        encoder->failed = true;
    put_frames(encoder, out, encoder->block.min_depth + 1);
    if (!dwell_buffer_append(out, encoder->scratch.data, encoder->scratch.bytes))
        encoder->failed = true;
}

static void put_gaps(struct dwell_encoder *encoder)
{
    struct dwell_buffer *stream = &encoder->streams[DWELL_STREAM_GAPS];
    const struct dwell_gap *gaps = encoder->gaps.data;
    size_t count = encoder->gaps.bytes / sizeof *gaps;
    uint8_t *out;

    if (!dwell_buffer_reserve(stream, count * (2 + DWELL_GAP_PARTS) * DWELL_VARINT_BYTES_MAX)) {
        encoder->failed = true;
        return;
    }
    out = stream->data;
    for (size_t i = 0; i < count; i++) {
        unsigned present = 0;

        for (unsigned part = 0; part < DWELL_GAP_PARTS; part++)
            present |= (unsigned)(gaps[i].parts[part] != 0) << part;
        out = dwell_put_varint(out, gaps[i].ticks << 1 | (present != 0));
        if (present)
            out = dwell_put_varint(out, present);
        for (unsigned part = 0; present >> part; part++) {
            if (gaps[i].parts[part])
                out = dwell_put_varint(out, gaps[i].parts[part]);
        }
    }
    stream->bytes = (size_t)(out - (uint8_t *)stream->data);
}

/* So many steps are packed at a time, in a loop that compilers vectorise. */
enum { PACKED_STEPS = 32 };

/* Packs the ticks of two steps into each byte, which also lets zstd spend less than a bit on a
 * step. */
static void pack_ticks(struct dwell_buffer *stream, size_t steps)
{
    uint8_t *bytes = stream->data;

    memset(bytes + steps, 0, PACKED_STEPS);
    for (size_t i = 0; i < steps; i += PACKED_STEPS) {
        uint16_t pairs[PACKED_STEPS / 2];

        memcpy(pairs, bytes + i, sizeof pairs);
        for (size_t j = 0; j < PACKED_STEPS / 2; j++)
            bytes[i / 2 + j] = (uint8_t)(pairs[j] | pairs[j] >> 4);
    }
    stream->bytes = (steps + 1) / 2;
}

bool dwell_encoder_finish(struct dwell_encoder *encoder)
{
    struct dwell_block *block = &encoder->block;

    steps_close_gap(encoder);
    if (!steps_reserve(encoder, PACKED_STEPS))
        return false;
    put_table(encoder);
    put_gaps(encoder);
    pack_ticks(&encoder->streams[DWELL_STREAM_TICKS], block->steps);
    encoder->streams[DWELL_STREAM_OPS].bytes = block->steps * sizeof(uint16_t);
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++) {
        block->streams[i].raw_bytes = (uint32_t)encoder->streams[i].bytes;
        block->streams[i].packed_bytes = block->streams[i].raw_bytes;
    }
    block->flags |= switches_are_mostly_unseen(encoder) ? DWELL_BLOCK_UNSEEN_SWITCHES : 0;
    block->end_ns = encoder->track->now * DWELL_TICK_NS;
    block->end_depth = encoder->track->depth;
    if (block->min_depth < encoder->track->inherited_depth)
        encoder->track->inherited_depth = block->min_depth;
    encoder->track->steps_since_checkpoint += block->steps;
    return !encoder->failed;
}

void dwell_encoder_release(struct dwell_encoder *encoder)
{
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        dwell_buffer_release(&encoder->streams[i]);
    dwell_buffer_release(&encoder->origins);
    dwell_buffer_release(&encoder->gaps);
    dwell_buffer_release(&encoder->holes);
    dwell_buffer_release(&encoder->index);
    dwell_buffer_release(&encoder->start_stack);
    dwell_buffer_release(&encoder->scratch);
}
