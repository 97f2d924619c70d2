#include "common/format/encode/steps.h"

void put_varint(struct dwell_encoder *encoder, struct dwell_buffer *buffer, uint64_t value)
{
    uint8_t *start;

    if (!dwell_buffer_reserve(buffer, buffer->bytes + DWELL_VARINT_BYTES_MAX)) {
        encoder->failed = true;
        return;
    }
    start = buffer->data;
    buffer->bytes = (size_t)(dwell_put_varint(start + buffer->bytes, value) - start);
}

bool steps_reserve(struct dwell_encoder *encoder, size_t count)
{
    size_t steps = encoder->block.steps + count;

    if (!dwell_buffer_reserve(&encoder->streams[DWELL_STREAM_OPS], steps * sizeof(uint16_t)) ||
        !dwell_buffer_reserve(&encoder->streams[DWELL_STREAM_TICKS], steps) ||
        !dwell_buffer_reserve(&encoder->gaps,
                              encoder->gaps.bytes + count * sizeof(struct dwell_gap)))
        encoder->failed = true;
    return !encoder->failed;
}

struct dwell_gap *steps_open_gap(struct dwell_encoder *encoder)
{
    struct dwell_gap *end = (void *)((char *)encoder->gaps.data + encoder->gaps.bytes);

    if (encoder->gap_is_open)
        return end - 1;
    encoder->gap_is_open = true;
    encoder->gaps.bytes += sizeof *end;
    *end = (struct dwell_gap){0};
    return end;
}

static void add_step(struct dwell_encoder *encoder, uint32_t op, uint8_t ticks)
{
    uint32_t step = encoder->block.steps;

    /* chunk.c reserves one step for each slot, but a slot that resumes a stack adds many. */
    if (!steps_reserve(encoder, 2))
        return;
    ((uint16_t *)encoder->streams[DWELL_STREAM_OPS].data)[step] = (uint16_t)op;
    ((uint8_t *)encoder->streams[DWELL_STREAM_TICKS].data)[step] = ticks;
    encoder->block.steps++;
}

void steps_add(struct dwell_encoder *encoder, uint32_t op)
{
    const struct dwell_gap *gap;
    uint64_t parts = 0;

    if (!encoder->gap_is_open) {
        add_step(encoder, op, encoder->event_is_untimed ? DWELL_TICKS_UNTIMED : 0);
        return;
    }
    gap = steps_open_gap(encoder);
    encoder->gap_is_open = false;
    for (size_t i = 0; i < DWELL_GAP_PARTS; i++)
        parts |= gap->parts[i];
    if (parts == 0 && gap->ticks < DWELL_TICKS_UNTIMED) {
        encoder->gaps.bytes -= sizeof *gap;
        add_step(encoder, op, (uint8_t)gap->ticks);
    } else {
        add_step(encoder, op, DWELL_TICKS_GAP);
    }
}

void steps_close_gap(struct dwell_encoder *encoder)
{
    if (encoder->gap_is_open)
        steps_add(encoder, DWELL_OP_NOTHING);
}

void steps_add_before_gap(struct dwell_encoder *encoder, uint32_t op)
{
    add_step(encoder, op, 0);
}

void steps_add_argument(struct dwell_encoder *encoder, uint64_t value)
{
    put_varint(encoder, &encoder->streams[DWELL_STREAM_ARGS], value);
}

void steps_add_extension(struct dwell_encoder *encoder, enum dwell_extension kind,
                         const void *bytes, size_t length)
{
    steps_add_argument(encoder, (uint64_t)kind << DWELL_EXTENSION_SHIFT | length);
    if (!dwell_buffer_append(&encoder->streams[DWELL_STREAM_ARGS], bytes, length))
        encoder->failed = true;
}
