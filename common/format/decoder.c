#include "common/format/decoder.h"

#include <stddef.h>

/* Sets the buffer's size and returns its data, or NULL if memory has run out. */
static void *resize(struct dwell_buffer *buffer, size_t bytes)
{
    buffer->bytes = 0;
    return dwell_buffer_extend(buffer, bytes);
}

static bool unpack_stream(struct dwell_decoder *decoder, struct cursor *in, enum dwell_stream which)
{
    uint32_t packed_bytes = decoder->header.streams[which].packed_bytes;
    uint32_t raw_bytes = decoder->header.streams[which].raw_bytes;
    const uint8_t *packed = in->next;
    void *out;

    if (packed_bytes > cursor_left(in) || raw_bytes > DWELL_RECORD_BYTES_MAX ||
        (packed_bytes != raw_bytes &&
         ZSTD_getFrameContentSize(packed, packed_bytes) != raw_bytes) ||
        !(out = resize(&decoder->streams[which], raw_bytes)))
        return false;
    if (packed_bytes == raw_bytes)
        return cursor_copy(in, out, raw_bytes);
    in->next += packed_bytes;
    if (!decoder->decompressor && !(decoder->decompressor = ZSTD_createDCtx()))
        return false;
    return ZSTD_decompressDCtx(decoder->decompressor, out, raw_bytes, packed, packed_bytes) ==
           raw_bytes;
}

static struct cursor stream_cursor(const struct dwell_decoder *decoder, enum dwell_stream which)
{
    return cursor_over(decoder->streams[which].data, decoder->streams[which].bytes);
}

static bool read_frames(const struct dwell_decoder *decoder, struct cursor *in, uint32_t count,
                        struct dwell_buffer *out)
{
    const struct dwell_origin *origins = decoder->origins.data;
    struct dwell_frame *frames;
    uint64_t stack = 0;

    /* A frame takes at least three bytes, so a damaged count cannot claim much memory. */
    if (count > DWELL_DEPTH_MAX || count > cursor_left(in) / 3 ||
        !(frames = resize(out, count * sizeof *frames)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t origin = cursor_varint(in);

        if (origin >= decoder->header.origins)
            return false;
        frames[i].origin = origins[origin];
        frames[i].tag = (uint16_t)cursor_varint(in);
        frames[i].stack = stack += dwell_unzigzag(cursor_varint(in));
    }
    return !in->failed;
}

static bool read_origins(struct dwell_decoder *decoder, struct cursor *in)
{
    const struct dwell_block *header = &decoder->header;
    struct dwell_origin origin = {0}, *origins;

    if (header->origins > cursor_left(in) || header->origins > DWELL_ORIGINS_MAX ||
        !(origins = resize(&decoder->origins, header->origins * sizeof *origins)))
        return false;
    for (uint32_t i = 0; i < header->origins; i++) {
        uint64_t first = cursor_varint(in);

        origin.address += dwell_unzigzag(first >> 1);
        if (first & 1) {
            uint64_t more = cursor_varint(in);

            origin.epoch = (uint32_t)(more >> 1);
            origin.is_unwound = more & 1;
        }
        if (header->flags & DWELL_BLOCK_SITES) {
            origin.caller += dwell_unzigzag(cursor_varint(in));
            origin.hook += dwell_unzigzag(cursor_varint(in));
        }
        if (header->flags & DWELL_BLOCK_ESTIMATES)
            origin.estimate_ps = cursor_varint(in) & INT32_MAX;
        if (header->flags & DWELL_BLOCK_DISCOUNTS)
            origin.discount_ps =
                (int16_t)dwell_unzigzag(cursor_varint(in)) * DWELL_DISCOUNT_UNIT_PS;
        origins[i] = origin;
    }
    return true;
}

static bool read_table(struct dwell_decoder *decoder)
{
    const struct dwell_block *header = &decoder->header;
    struct cursor in = stream_cursor(decoder, DWELL_STREAM_TABLE);
    bool is_whole =
        header->min_depth <= header->start_depth && header->min_depth <= header->end_depth &&
        read_origins(decoder, &in) &&
        read_frames(decoder, &in, header->flags & DWELL_BLOCK_CHECKPOINT ? header->start_depth : 0,
                    &decoder->start_frames) &&
        read_frames(decoder, &in, header->end_depth - header->min_depth, &decoder->end_frames);

    decoder->suspended = in;
    return is_whole;
}

static inline void widen_bytes(const uint8_t *restrict packed, uint8_t *restrict wide, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        wide[2 * i] = packed[i] & 15;
        wide[2 * i + 1] = packed[i] >> 4;
    }
}

static void widen_ticks(const uint8_t *restrict packed, uint8_t *restrict wide, size_t steps)
{
    size_t bytes = (steps + 1) / 2, whole = bytes & ~(size_t)15;

    /* GCC vectorises only a loop that leaves no remainder. */
    widen_bytes(packed, wide, whole);
    widen_bytes(packed + whole, wide + 2 * whole, bytes - whole);
    wide[steps] = DWELL_TICKS_GAP;
}

bool dwell_decode_head(struct cursor *in, struct dwell_block *header)
{
    header->counted_calls = header->samples = 0;
    return cursor_copy(in, header, offsetof(struct dwell_block, counted_calls)) &&
           (!(header->flags & (DWELL_BLOCK_BATCHES | DWELL_BLOCK_SAMPLES)) ||
            cursor_copy(in, &header->counted_calls, sizeof header->counted_calls)) &&
           (!(header->flags & DWELL_BLOCK_SAMPLES) ||
            cursor_copy(in, &header->samples, sizeof header->samples));
}

bool dwell_decode_block(struct dwell_decoder *decoder, struct cursor in, size_t head_bytes,
                        enum dwell_decode_extent extent)
{
    const struct dwell_buffer *streams = decoder->streams;
    struct cursor head = in;
    size_t steps;

    if (head_bytes > cursor_left(&in))
        return false;
    head.end = head.next + head_bytes;
    if (!dwell_decode_head(&head, &decoder->header))
        return false;
    /* A later version may add to the head, and add streams after these. Both are skipped. */
    in.next += head_bytes;
    if (!unpack_stream(decoder, &in, DWELL_STREAM_TABLE) || !read_table(decoder))
        return false;
    if (extent == DWELL_DECODE_TABLE)
        return true;
    for (enum dwell_stream i = DWELL_STREAM_OPS; i < DWELL_STREAM_COUNT; i++) {
        if (!unpack_stream(decoder, &in, i))
            return false;
    }
    steps = decoder->header.steps;
    if (streams[DWELL_STREAM_OPS].bytes != steps * sizeof *decoder->ops ||
        streams[DWELL_STREAM_TICKS].bytes != (steps + 1) / 2 ||
        !resize(&decoder->wide_ticks, steps + 1))
        return false;
    widen_ticks(streams[DWELL_STREAM_TICKS].data, decoder->wide_ticks.data, steps);
    decoder->ops = streams[DWELL_STREAM_OPS].data;
    decoder->ticks = decoder->wide_ticks.data;
    decoder->gaps = stream_cursor(decoder, DWELL_STREAM_GAPS);
    decoder->args = stream_cursor(decoder, DWELL_STREAM_ARGS);
    return true;
}

bool dwell_decode_suspended(struct dwell_decoder *decoder, struct dwell_track *track)
{
    struct cursor in = decoder->suspended;
    struct dwell_buffer buffer = {0};
    uint64_t flags;

    if (cursor_left(&in) == 0)
        return true;
    flags = cursor_varint(&in);
    track->stacks.are_many = true;
    track->stacks.are_copied |= (flags & DWELL_STACKS_COPIED) != 0;
    track->stacks.root_what = cursor_varint(&in) << DWELL_SLOT_TAG_SHIFT;
    if (!(flags & DWELL_STACKS_LISTED))
        return false;
    while (cursor_left(&in) > 0 && !in.failed) {
        uint32_t depth = (uint32_t)cursor_varint(&in);
        uint64_t noted_stack = cursor_varint(&in);

        if (!read_frames(decoder, &in, depth, &buffer))
            break;
        for (const struct dwell_frame *frame = buffer.data; depth-- > 0; frame++)
            dwell_track_push(track, &frame->origin, frame->tag, frame->stack);
        dwell_track_suspend(track, noted_stack);
    }
    dwell_buffer_release(&buffer);
    return true;
}

bool dwell_decode_batch(const struct dwell_decoder *decoder, struct cursor in, uint32_t *origin,
                        struct dwell_batch *batch)
{
    uint64_t number = cursor_varint(&in);
    uint64_t calls = cursor_varint(&in);
    uint64_t rest = cursor_varint(&in);

    *origin = (uint32_t)number;
    *batch =
        (struct dwell_batch){(uint32_t)calls, DWELL_SHARE_WHOLE - (uint32_t)(rest >> 1), rest & 1};
    return !in.failed && number < decoder->header.origins && calls <= DWELL_BATCH_CALLS_MAX &&
           rest >> 1 <= DWELL_SHARE_WHOLE;
}

bool dwell_decode_frames(struct cursor in, struct dwell_sample *sample)
{
    for (uint64_t address = 0; cursor_left(&in) > 0 && !in.failed;) {
        uint64_t first = cursor_varint(&in);

        if (sample->frame_count == DWELL_SAMPLE_FRAMES_MAX)
            return false;
        address += dwell_unzigzag(first >> 1);
        sample->frames[sample->frame_count++] =
            (struct dwell_sample_frame){address, first & 1 ? (uint32_t)cursor_varint(&in) : 0};
    }
    return !in.failed;
}

bool dwell_decode_sample(struct cursor in, struct dwell_sample *sample)
{
    uint64_t kind = cursor_varint(&in);
    uint64_t ticks = cursor_varint(&in);

    sample->kind = (enum dwell_sample_kind)(kind % DWELL_SAMPLE_KINDS);
    sample->weight_ns = (int64_t)(uint32_t)ticks * DWELL_TICK_NS;
    sample->epoch = (uint32_t)cursor_varint(&in);
    return !in.failed && kind < DWELL_SAMPLE_KINDS;
}

bool dwell_decode_lock(struct cursor in, struct dwell_lock_event *event)
{
    const int64_t ticks_max = INT64_C(1) << 48;
    uint64_t op = cursor_varint(&in);
    int64_t ticks;

    event->op = op < DWELL_LOCK_OPS ? (enum dwell_lock_op)op : DWELL_LOCK_OPS;
    event->epoch = (uint32_t)cursor_varint(&in);
    event->object = cursor_varint(&in);
    event->site.address = cursor_varint(&in);
    event->site.release_offset = (int32_t)dwell_unzigzag(cursor_varint(&in));
    ticks = (int64_t)dwell_unzigzag(cursor_varint(&in));
    event->ago_ns = ticks > -ticks_max && ticks < ticks_max ? ticks * DWELL_TICK_NS : 0;
    return !in.failed;
}

void dwell_decoder_release(struct dwell_decoder *decoder)
{
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        dwell_buffer_release(&decoder->streams[i]);
    dwell_buffer_release(&decoder->wide_ticks);
    dwell_buffer_release(&decoder->origins);
    dwell_buffer_release(&decoder->start_frames);
    dwell_buffer_release(&decoder->end_frames);
    ZSTD_freeDCtx(decoder->decompressor);
    decoder->decompressor = NULL;
}
