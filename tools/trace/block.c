#include "trace/block.h"

#include "common/format/verify.h"
#include "trace/records.h"

#include <unistd.h>

/* Limits the memory that a damaged block's depth can claim. */
enum { UNKNOWN_FRAMES_MAX = 4096 };

struct block_reader *block_reader_take(struct trace *trace)
{
    struct block_reader *reader = g_async_queue_try_pop(trace->spare_readers);

    if (reader)
        return reader;
    reader = g_new0(struct block_reader, 1);
    reader->known_functions = g_hash_table_new(NULL, NULL);
    reader->fd = -1;
    reader->record = g_byte_array_new();
    return reader;
}

void block_reader_return(struct trace *trace, struct block_reader *reader)
{
    g_async_queue_push_front(trace->spare_readers, reader);
}

void block_reader_destroy(void *data)
{
    struct block_reader *reader = data;

    if (reader->fd >= 0)
        close(reader->fd);
    dwell_decoder_release(&reader->block);
    g_byte_array_unref(reader->record);
    g_hash_table_unref(reader->known_functions);
    g_free(reader);
}

/* Reads the block's header and streams, and verifies their checksum. */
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
           dwell_checksum_matches(entry->body_checksum, bytes->data + entry->head_bytes,
                                  entry->body_bytes);
}

bool block_read(struct block_reader *reader, const struct block_entry *entry,
                enum dwell_decode_extent extent)
{
    struct cursor in;

    return fetch(reader, entry, &in) &&
           dwell_decode_block(&reader->block, in, entry->head_bytes, extent);
}

static void append_frames(GArray *frames, const struct dwell_buffer *more)
{
    g_array_append_vals(frames, more->data, (guint)(more->bytes / sizeof(struct dwell_frame)));
}

/* Advances `frames`, the stack that the previous block left, to an edge of the block just read.
 * `is_known` and the result say whether all frames are known. */
static bool apply_block(const struct block_reader *reader, enum block_edge edge, bool is_known,
                        GArray *frames)
{
    const struct dwell_block *header = &reader->block.header;
    const struct dwell_frame unknown = {0};

    if (header->flags & DWELL_BLOCK_CHECKPOINT) {
        g_array_set_size(frames, 0);
        append_frames(frames, &reader->block.start_frames);
        is_known = true;
    } else if (frames->len != header->start_depth) {
        g_array_set_size(frames, 0);
        while (frames->len < MIN(header->start_depth, UNKNOWN_FRAMES_MAX))
            g_array_append_val(frames, unknown);
        is_known = false;
    }
    if (edge == BLOCK_END) {
        g_array_set_size(frames, MIN(frames->len, header->min_depth));
        append_frames(frames, &reader->block.end_frames);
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
        if (block_read(reader, &entries[i], DWELL_DECODE_TABLE)) {
            is_known = apply_block(reader, i < block ? BLOCK_END : edge, is_known, frames);
        } else {
            g_array_set_size(frames, 0);
            is_known = false;
        }
    }
    return is_known;
}
