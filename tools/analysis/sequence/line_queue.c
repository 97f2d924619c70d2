/* A packed line is a sequence of varints. Its values or a mark's text follow them. */
#include "analysis/sequence/line_queue.h"

#include "common/base/buffer.h"
#include "common/base/cursor.h"

enum { LINE_BYTES_MAX = 8 * DWELL_VARINT_BYTES_MAX, BATCH_BYTES = 4096 };

static uint8_t *pack(uint8_t *out, const struct replay_line *line, int64_t previous_ns)
{
    out = dwell_put_varint(out, dwell_zigzag((uint64_t)line->time_ns - (uint64_t)previous_ns));
    out = dwell_put_varint(out, (uint64_t)line->depth << LINE_KIND_BITS | line->kind);
    out = dwell_put_varint(out, line->function);
    out = dwell_put_varint(out, line->flags);
    out = dwell_put_varint(out, line->calls);
    if (line->kind == LINE_MARK)
        return out;
    out = dwell_put_varint(out, line->values.bytes);
    out = dwell_put_varint(out, (uint64_t)line->total.wall_ns);
    return dwell_put_varint(out, (uint64_t)line->total.wait_ns);
}

void line_queue_add(struct line_queue *queue, const struct replay_line *lines, size_t count)
{
    uint8_t batch[BATCH_BYTES + LINE_BYTES_MAX], *end = batch;

    if (line_queue_is_empty(queue))
        queue->taken_bytes = g_byte_array_set_size(queue->bytes, 0)->len;
    for (size_t i = 0; i < count; i++) {
        const struct replay_line *line = &lines[i];

        end = pack(end, line, queue->added_ns);
        queue->added_ns = line->time_ns;
        if (end - batch >= BATCH_BYTES || line->kind == LINE_MARK || line->values.data ||
            i + 1 == count) {
            g_byte_array_append(queue->bytes, batch, end - batch);
            end = batch;
        }
        if (line->kind == LINE_MARK)
            g_byte_array_append(queue->bytes, (const uint8_t *)line->text, strlen(line->text) + 1);
        else if (line->values.data)
            g_byte_array_append(queue->bytes, line->values.data, line->values.bytes);
    }
}

const struct replay_line *line_queue_take(struct line_queue *queue)
{
    const GByteArray *bytes = queue->bytes;
    struct replay_line *line = &queue->line;

    if (line_queue_is_empty(queue))
        return NULL;

    struct cursor in =
        cursor_over(bytes->data + queue->taken_bytes, bytes->len - queue->taken_bytes);

    line->time_ns = (int64_t)((uint64_t)line->time_ns + dwell_unzigzag(cursor_varint(&in)));

    uint64_t depth_and_kind = cursor_varint(&in);

    line->depth = depth_and_kind >> LINE_KIND_BITS;
    line->kind = depth_and_kind % (1 << LINE_KIND_BITS);
    line->function = (uint32_t)cursor_varint(&in);
    line->flags = (uint32_t)cursor_varint(&in);
    line->calls = cursor_varint(&in);
    if (line->kind == LINE_MARK) {
        line->text = (char *)cursor_string(&in);
        line->values = (struct values){0};
    } else {
        line->values.bytes = cursor_varint(&in);
        line->total.wall_ns = (int64_t)cursor_varint(&in);
        line->total.wait_ns = (int64_t)cursor_varint(&in);
        line->values.data = cursor_take(&in, line->values.bytes);
    }
    queue->taken_bytes = in.next - bytes->data;
    return line;
}
