/* Makes blocks of the events that a dead or running process still has in its rings. */
#include "dwell/compare.h"
#include "dwell/encoder.h"
#include "trace/block.h"
#include "trace/loading.h"
#include "trace/records.h"

#include <unistd.h>

/* Without the empty slots: idle threads are many, and their chunks nearly empty. */
struct copy {
    struct dwell_chunk_header header;
    uint32_t slot_count;
    struct dwell_slot slots[];
};

void *dwell_resize_memory(void *memory, size_t old_bytes G_GNUC_UNUSED, size_t new_bytes)
{
    return g_try_realloc(memory, new_bytes);
}

static uint32_t filled_slots(const struct dwell_chunk *chunk)
{
    uint32_t count = DWELL_CHUNK_SLOTS;

    if (chunk->header.used_slots)
        return MIN(chunk->header.used_slots, count);
    while (count > 0 && chunk->slots[count - 1].what == 0)
        count--;
    return count;
}

/* NULL if the chunk is free, or the drain took it back while it was being copied. */
static struct copy *copy_chunk(int fd, off_t offset)
{
    g_autofree struct dwell_chunk *chunk = NULL;
    struct dwell_chunk_header before, after;
    struct copy *copy;
    uint32_t count;

    if (pread(fd, &before, sizeof before, offset) != sizeof before || before.thread == 0)
        return NULL;
    chunk = g_new(struct dwell_chunk, 1);
    if (pread(fd, chunk, sizeof *chunk, offset) != sizeof *chunk ||
        pread(fd, &after, sizeof after, offset) != sizeof after || after.thread != before.thread ||
        after.number != before.number)
        return NULL;
    chunk->header = before;
    count = filled_slots(chunk);
    copy = g_malloc(sizeof *copy + count * sizeof *copy->slots);
    copy->header = before;
    copy->slot_count = count;
    memcpy(copy->slots, chunk->slots, count * sizeof *copy->slots);
    return copy;
}

static int compare_chunks(const void *a, const void *b)
{
    const struct dwell_chunk_header *first = *(void *const *)a, *second = *(void *const *)b;
    uint64_t one = (uint64_t)first->thread << 32 | first->number;
    uint64_t other = (uint64_t)second->thread << 32 | second->number;

    return COMPARE(one, other);
}

GPtrArray *copy_rings(const char *path)
{
    uint64_t bytes;
    int fd = open_regular_file(path, &bytes);
    GPtrArray *chunks;

    if (fd < 0)
        return NULL;
    chunks = g_ptr_array_new_with_free_func(g_free);
    for (uint64_t offset = 0; offset + DWELL_CHUNK_BYTES <= bytes; offset += DWELL_CHUNK_BYTES) {
        struct copy *chunk = copy_chunk(fd, (off_t)offset);

        if (chunk)
            g_ptr_array_add(chunks, chunk);
    }
    close(fd);
    g_ptr_array_sort(chunks, compare_chunks);
    return chunks;
}

/* Takes up `thread` where its last block left it, and returns the number of its next chunk. */
static uint32_t resume_track(struct trace *trace, const struct thread *thread,
                             struct dwell_track *track)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct block_frame));
    guint last = thread->blocks->len - 1;
    const struct block_entry *entry = &g_array_index(thread->blocks, struct block_entry, last);
    struct block_reader *reader = block_reader_take(trace);

    block_find_stack(reader, thread, last, BLOCK_END, frames);
    block_reader_return(trace, reader);
    for (guint i = 0; i < frames->len; i++) {
        const struct block_frame *frame = &g_array_index(frames, struct block_frame, i);

        dwell_track_push(track, &frame->origin, frame->tag, frame->stack);
    }
    track->now = (uint64_t)entry->span.end_ns / DWELL_TICK_NS;
    track->block_number = entry->number + 1;
    return entry->next_chunk;
}

static void index_made_block(struct loader *loader, const struct dwell_encoder *encoder)
{
    GByteArray *bytes = g_byte_array_new();
    struct block_entry entry = {0};

    g_byte_array_append(bytes, (const void *)&encoder->block, sizeof encoder->block);
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        g_byte_array_append(bytes, encoder->streams[i].data, (guint)encoder->streams[i].bytes);
    entry.made = g_byte_array_free_to_bytes(bytes);
    if (!index_block(loader, &encoder->block, entry)) {
        g_bytes_unref(entry.made);
        trace_add_problem(loader->trace, "the rings file of %s is damaged", loader->process->name);
    }
}

/* `chunks` are one thread's, in order. */
static void index_tail(struct loader *loader, struct dwell_encoder *encoder, void *const *chunks,
                       guint count)
{
    const struct copy *first = chunks[0];
    const struct thread *thread =
        g_hash_table_lookup(loader->threads, GUINT_TO_POINTER(first->header.thread));
    uint32_t features = loader->process->facts.features;
    struct dwell_track track = {.began_midway = features & DWELL_FEATURE_FORKED};
    uint32_t wanted = thread ? resume_track(loader->trace, thread, &track) : first->header.number;

    dwell_encoder_begin(encoder, &track,
                        features & DWELL_FEATURE_CALL_SITES ? DWELL_BLOCK_SITES : 0);
    for (guint i = 0; i < count; i++) {
        const struct copy *chunk = chunks[i];

        if (chunk->header.number != wanted)
            continue;
        dwell_encoder_add(encoder, &chunk->header, chunk->slots, chunk->slot_count);
        /* Its later events were not copied, so nothing may follow. */
        if (chunk->header.used_slots == 0) {
            dwell_encoder_add_sighting(encoder, &chunk->header);
            break;
        }
        wanted++;
    }
    if (dwell_encoder_finish(encoder) && encoder->block.thread != 0 && encoder->block.start_ns != 0)
        index_made_block(loader, encoder);
    dwell_track_release(&track);
}

void index_ring_tails(struct loader *loader, GPtrArray *chunks)
{
    struct dwell_encoder encoder = {0};

    for (guint first = 0, end = 0; first < chunks->len; first = end) {
        uint32_t thread = ((const struct copy *)chunks->pdata[first])->header.thread;

        while (end < chunks->len &&
               ((const struct copy *)chunks->pdata[end])->header.thread == thread)
            end++;
        index_tail(loader, &encoder, chunks->pdata + first, end - first);
    }
    dwell_encoder_release(&encoder);
}
