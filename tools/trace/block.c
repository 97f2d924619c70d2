#include "trace/block.h"

#include "common/base/buffer.h"
#include "common/format/checksum.h"
#include "trace/records.h"

#include <unistd.h>

/* A damaged block must not be able to claim a great deal of memory. */
enum { UNKNOWN_FRAMES_MAX = 4096 };

struct block_reader *block_reader_take(struct trace *trace)
{
    struct block_reader *reader = NULL;

    g_mutex_lock(&trace->lock);
    if (trace->idle_readers->len > 0)
        reader = g_ptr_array_steal_index(trace->idle_readers, trace->idle_readers->len - 1);
    g_mutex_unlock(&trace->lock);
    if (reader)
        return reader;
    reader = g_new0(struct block_reader, 1);
    reader->origins = g_array_new(FALSE, FALSE, sizeof(struct dwell_origin));
    reader->start_frames = g_array_new(FALSE, FALSE, sizeof(struct block_frame));
    reader->end_frames = g_array_new(FALSE, FALSE, sizeof(struct block_frame));
    reader->known_functions = g_hash_table_new(NULL, NULL);
    reader->fd = -1;
    reader->decompressor = ZSTD_createDCtx();
    reader->record = g_byte_array_new();
    reader->wide_ticks = g_byte_array_new();
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        reader->streams[i] = g_byte_array_sized_new(64);
    return reader;
}

void block_reader_return(struct trace *trace, struct block_reader *reader)
{
    g_mutex_lock(&trace->lock);
    g_ptr_array_add(trace->idle_readers, reader);
    g_mutex_unlock(&trace->lock);
}

void block_reader_destroy(void *data)
{
    struct block_reader *reader = data;

    if (reader->fd >= 0)
        close(reader->fd);
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        g_byte_array_unref(reader->streams[i]);
    g_byte_array_unref(reader->wide_ticks);
    g_byte_array_unref(reader->record);
    ZSTD_freeDCtx(reader->decompressor);
    g_hash_table_unref(reader->known_functions);
    g_array_unref(reader->end_frames);
    g_array_unref(reader->start_frames);
    g_array_unref(reader->origins);
    g_free(reader);
}

/* The block's header and streams. */
static bool fetch(struct block_reader *reader, const struct block_entry *entry, struct cursor *out)
{
    GByteArray *bytes = reader->record;
    uint64_t file_bytes;

    if (entry->made) {
        *out = cursor_over(g_bytes_get_data(entry->made, NULL), g_bytes_get_size(entry->made));
        return true;
    }
    if (!entry->open_file && reader->file != entry->file) {
        if (reader->fd >= 0)
            close(reader->fd);
        reader->file = entry->file;
        reader->fd = open_regular_file(entry->file, &file_bytes);
    }
    g_byte_array_set_size(bytes, entry->head_bytes + entry->body_bytes);
    *out = cursor_over(bytes->data, bytes->len);
    return pread(entry->open_file ? entry->open_file->fd : reader->fd, bytes->data, bytes->len,
                 (off_t)entry->offset) == bytes->len &&
           dwell_checksum(0, bytes->data + entry->head_bytes, entry->body_bytes) ==
               entry->body_checksum;
}

static bool unpack_stream(struct block_reader *reader, struct cursor *in, enum dwell_stream which)
{
    uint32_t packed_bytes = reader->header.streams[which].packed_bytes;
    uint32_t raw_bytes = reader->header.streams[which].raw_bytes;
    GByteArray *out = reader->streams[which];

    if (packed_bytes > cursor_left(in) || raw_bytes > DWELL_RECORD_BYTES_MAX)
        return false;
    if (packed_bytes == raw_bytes)
        return cursor_copy(in, g_byte_array_set_size(out, raw_bytes)->data, raw_bytes);
    if (ZSTD_getFrameContentSize(in->next, packed_bytes) != raw_bytes)
        return false;
    g_byte_array_set_size(out, raw_bytes);
    in->next += packed_bytes;
    return ZSTD_decompressDCtx(reader->decompressor, out->data, raw_bytes, in->next - packed_bytes,
                               packed_bytes) == raw_bytes;
}

static struct cursor stream_cursor(const struct block_reader *reader, enum dwell_stream which)
{
    return cursor_over(reader->streams[which]->data, reader->streams[which]->len);
}

bool block_read_frames(const struct block_reader *reader, struct cursor *in, uint32_t count,
                       GArray *frames)
{
    uint64_t stack = 0;

    if (count > DWELL_DEPTH_MAX || count > cursor_left(in) / 3)
        return false;
    g_array_set_size(frames, count);
    for (uint32_t i = 0; i < count; i++) {
        struct block_frame *frame = &g_array_index(frames, struct block_frame, i);
        uint64_t origin = cursor_varint(in);

        if (origin >= reader->origins->len)
            return false;
        frame->origin = g_array_index(reader->origins, struct dwell_origin, origin);
        frame->tag = (uint16_t)cursor_varint(in);
        frame->stack = stack += dwell_unzigzag(cursor_varint(in));
    }
    return !in->failed;
}

static bool read_table(struct block_reader *reader)
{
    const struct dwell_block *header = &reader->header;
    struct cursor in = stream_cursor(reader, DWELL_STREAM_TABLE);
    struct dwell_origin origin = {0};
    bool is_whole;

    if (header->origins > cursor_left(&in) || header->origins > DWELL_ORIGINS_MAX ||
        header->kept_depth > MIN(header->start_depth, header->end_depth))
        return false;
    g_array_set_size(reader->origins, header->origins);
    for (uint32_t i = 0; i < header->origins; i++) {
        uint64_t first = cursor_varint(&in);

        origin.address += dwell_unzigzag(first >> 1);
        if (first & 1) {
            uint64_t more = cursor_varint(&in);

            origin.epoch = (uint32_t)(more >> 1);
            origin.is_host = more & 1;
        }
        if (header->flags & DWELL_BLOCK_SITES) {
            origin.caller += dwell_unzigzag(cursor_varint(&in));
            origin.hook += dwell_unzigzag(cursor_varint(&in));
        }
        if (header->flags & DWELL_BLOCK_ESTIMATES)
            origin.estimate_ps = cursor_varint(&in) & INT32_MAX;
        if (header->flags & DWELL_BLOCK_DISCOUNTS)
            origin.discount_ps =
                (int16_t)dwell_unzigzag(cursor_varint(&in)) * DWELL_DISCOUNT_UNIT_PS;
        g_array_index(reader->origins, struct dwell_origin, i) = origin;
    }
    is_whole =
        block_read_frames(reader, &in,
                          header->flags & DWELL_BLOCK_CHECKPOINT ? header->start_depth : 0,
                          reader->start_frames) &&
        block_read_frames(reader, &in, header->end_depth - header->kept_depth, reader->end_frames);
    reader->suspended = in;
    return is_whole;
}

static void widen_ticks(const uint8_t *restrict packed, uint8_t *restrict wide, size_t steps)
{
    for (size_t i = 0; i < (steps + 1) / 2; i++) {
        wide[2 * i] = packed[i] & 15;
        wide[2 * i + 1] = packed[i] >> 4;
    }
    wide[steps] = DWELL_TICKS_GAP;
}

bool block_read(struct block_reader *reader, const struct block_entry *entry,
                enum block_extent extent)
{
    GByteArray *const *streams = reader->streams;
    struct cursor in;
    size_t steps;

    if (!fetch(reader, entry, &in) || !cursor_copy(&in, &reader->header, sizeof reader->header))
        return false;
    /* What a later version adds to the head, and its streams after ours, are passed over. */
    in.next += entry->head_bytes - sizeof reader->header;
    if (!unpack_stream(reader, &in, DWELL_STREAM_TABLE) || !read_table(reader))
        return false;
    if (extent == BLOCK_TABLE_ONLY)
        return true;
    for (enum dwell_stream i = DWELL_STREAM_OPS; i < DWELL_STREAM_COUNT; i++) {
        if (!unpack_stream(reader, &in, i))
            return false;
    }
    steps = reader->header.steps;
    if (streams[DWELL_STREAM_OPS]->len != steps * sizeof *reader->ops ||
        streams[DWELL_STREAM_TICKS]->len != (steps + 1) / 2)
        return false;
    g_byte_array_set_size(reader->wide_ticks, (guint)steps + 1);
    widen_ticks(streams[DWELL_STREAM_TICKS]->data, reader->wide_ticks->data, steps);
    reader->ops = (const void *)streams[DWELL_STREAM_OPS]->data;
    reader->ticks = reader->wide_ticks->data;
    reader->gaps = stream_cursor(reader, DWELL_STREAM_GAPS);
    reader->args = stream_cursor(reader, DWELL_STREAM_ARGS);
    return true;
}

/* Applies a block to the stack that the one before it left, if `is_known`. */
static bool apply_block(const struct block_reader *reader, enum block_edge edge, bool is_known,
                        GArray *frames)
{
    const struct dwell_block *header = &reader->header;
    const struct block_frame unknown = {0};

    if (header->flags & DWELL_BLOCK_CHECKPOINT) {
        g_array_set_size(frames, 0);
        g_array_append_vals(frames, reader->start_frames->data, reader->start_frames->len);
        is_known = true;
    } else if (frames->len != header->start_depth) {
        g_array_set_size(frames, 0);
        while (frames->len < MIN(header->start_depth, UNKNOWN_FRAMES_MAX))
            g_array_append_val(frames, unknown);
        is_known = false;
    }
    if (edge == BLOCK_END) {
        g_array_set_size(frames, MIN(frames->len, header->kept_depth));
        g_array_append_vals(frames, reader->end_frames->data, reader->end_frames->len);
    }
    return is_known;
}

bool block_find_stack(struct block_reader *reader, const struct thread *thread, guint block,
                      enum block_edge edge, GArray *frames)
{
    const struct block_entry *entries = (const void *)thread->blocks->data;
    bool is_known = false;
    guint first = block;

    while (first > 0 && !entries[first].is_checkpoint &&
           entries[first - 1].number + 1 == entries[first].number)
        first--;
    g_array_set_size(frames, 0);
    for (guint i = first; i <= block; i++) {
        if (block_read(reader, &entries[i], BLOCK_TABLE_ONLY)) {
            is_known = apply_block(reader, i < block ? BLOCK_END : edge, is_known, frames);
        } else {
            g_array_set_size(frames, 0);
            is_known = false;
        }
    }
    return is_known;
}
