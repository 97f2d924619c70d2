#include "trace/ring_tail.h"

#include "common/format/encoder.h"
#include "trace/block.h"
#include "trace/block_index.h"
#include "trace/ring_copy.h"

void *dwell_resize_memory(void *memory, size_t old_bytes G_GNUC_UNUSED, size_t new_bytes)
{
    return g_try_realloc(memory, new_bytes);
}

static void push_frames(struct dwell_track *track, const GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        const struct dwell_frame *frame = &g_array_index(frames, struct dwell_frame, i);

        dwell_track_push(track, &frame->origin, frame->tag, frame->stack);
    }
}

/* Restores the suspended stacks from the latest block that lists them. */
static void restore_suspended(struct block_reader *reader, const struct thread *thread,
                              struct dwell_track *track)
{
    for (guint i = thread->blocks->len; i-- > 0;) {
        if (!block_read(reader, &g_array_index(thread->blocks, struct block_entry, i),
                        DWELL_DECODE_TABLE) ||
            dwell_decode_suspended(&reader->block, track))
            return;
    }
}

/* Restores the encoder's state at the end of the thread's last block. Returns the number of the
 * chunk that follows. */
static uint32_t resume_track(struct trace *trace, const struct thread *thread,
                             struct dwell_track *track)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct dwell_frame));
    guint last = thread->blocks->len - 1;
    const struct block_entry *entry = &g_array_index(thread->blocks, struct block_entry, last);
    struct block_reader *reader = block_reader_take(trace);

    restore_suspended(reader, thread, track);
    block_find_stack(reader, thread, last, BLOCK_END, frames);
    block_reader_return(trace, reader);
    push_frames(track, frames);
    track->now = (uint64_t)entry->span.end_ns / DWELL_TICK_NS;
    track->block_number = entry->number + 1;
    return entry->next_chunk;
}

static void index_made_block(struct trace *trace, struct process *process,
                             const struct dwell_encoder *encoder)
{
    GByteArray *bytes = g_byte_array_new();
    struct block_entry entry = {.head_bytes = sizeof encoder->block};

    g_byte_array_append(bytes, (const void *)&encoder->block, sizeof encoder->block);
    for (size_t i = 0; i < DWELL_STREAM_COUNT; i++)
        g_byte_array_append(bytes, encoder->streams[i].data, (guint)encoder->streams[i].bytes);
    entry.made = g_byte_array_free_to_bytes(bytes);
    if (!block_index_add(trace, process, &encoder->block, entry)) {
        g_bytes_unref(entry.made);
        trace_add_problem(trace, "the rings of %s are damaged", process->name);
    }
}

/* `chunks` are one thread's, in order. */
static void index_tail(struct trace *trace, struct process *process, struct dwell_encoder *encoder,
                       void *const *chunks, guint count)
{
    const struct chunk_copy *first = chunks[0];
    const struct thread *thread =
        g_hash_table_lookup(process->threads_by_serial, GUINT_TO_POINTER(first->header.thread));
    uint32_t features = process->facts.features;
    struct dwell_track track = {.began_midway = features & DWELL_FEATURE_FORKED ||
                                                (!thread && first->header.number > 0)};
    uint32_t wanted = thread ? resume_track(trace, thread, &track) : first->header.number;

    dwell_encoder_begin(encoder, &track,
                        features & DWELL_FEATURE_CALL_SITES ? DWELL_BLOCK_SITES : 0);
    for (guint i = 0; i < count; i++) {
        const struct chunk_copy *chunk = chunks[i];

        if (chunk->header.number != wanted)
            continue;
        dwell_encoder_add(encoder, &chunk->header, chunk->slots, chunk->slot_count);
        /* The chunk was still being filled. Events may have been added since it was copied, so
         * later chunks cannot follow it. */
        if (chunk->header.used_slots == 0) {
            dwell_encoder_add_blocked_time(encoder, &chunk->header);
            break;
        }
        wanted++;
    }
    if (dwell_encoder_finish(encoder) && encoder->block.thread != 0 && encoder->block.start_ns != 0)
        index_made_block(trace, process, encoder);
    dwell_track_release(&track);
}

void ring_tails_index(struct trace *trace, struct process *process, GPtrArray *chunks)
{
    struct dwell_encoder encoder = {0};

    for (guint first = 0, end = 0; first < chunks->len; first = end) {
        uint32_t thread = ((const struct chunk_copy *)chunks->pdata[first])->header.thread;

        while (end < chunks->len &&
               ((const struct chunk_copy *)chunks->pdata[end])->header.thread == thread)
            end++;
        index_tail(trace, process, &encoder, chunks->pdata + first, end - first);
    }
    dwell_encoder_release(&encoder);
}
