#include "trace/ring_tail.h"

#include "common/format/encoder.h"
#include "trace/block.h"
#include "trace/block_index.h"
#include "trace/ring_copy.h"

#include <string.h>

void *dwell_resize_memory(void *memory, size_t old_bytes G_GNUC_UNUSED, size_t new_bytes)
{
    return g_try_realloc(memory, new_bytes);
}

/* What one thread has left. It may lack either chunks or counters. */
struct tail {
    uint32_t thread;
    struct chunk_copy *const *chunks; /* In order. */
    guint chunk_count;
    const struct dwell_counter *counters;
    guint counter_count;
    bool is_running;
};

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

static uint32_t latest_epoch(const struct dwell_decoder *block)
{
    const struct dwell_origin *origins = block->origins.data;
    uint32_t epoch = 0;

    for (size_t i = 0; i < block->origins.bytes / sizeof *origins; i++)
        epoch = MAX(epoch, origins[i].epoch);
    return epoch;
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
    track->epoch = latest_epoch(&reader->block);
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

/* Adds the calls that no note has. While a process runs, the calls that it has claimed are left for
 * a later reading, since their note may have been read already. */
static void add_counters(struct dwell_encoder *encoder, const struct tail *tail,
                         const struct dwell_chunk_header *header)
{
    for (guint i = 0; i < tail->counter_count; i++) {
        const struct dwell_counter *counter = &tail->counters[i];
        uint32_t count = dwell_countdown_count(counter->countdown);
        int32_t left = (int32_t)(count - (tail->is_running ? counter->claimed : counter->noted));

        for (; left > 0; left -= DWELL_BATCH_CALLS_MAX) {
            struct dwell_batch batch = {(uint32_t)MIN(left, DWELL_BATCH_CALLS_MAX),
                                        MIN(dwell_counter_share(counter), DWELL_SHARE_WHOLE),
                                        false};
            struct dwell_counter_note note =
                dwell_counter_note(counter, batch, count - (uint32_t)left + batch.calls);

            dwell_encoder_add(encoder, header, (struct dwell_slot[]){note.batch, note.from}, 2);
        }
    }
}

/* Returns the header of the last chunk that it took, or NULL. */
static const struct dwell_chunk_header *add_chunks(struct dwell_encoder *encoder,
                                                   const struct tail *tail, uint32_t wanted)
{
    const struct dwell_chunk_header *last = NULL;

    for (guint i = 0; i < tail->chunk_count; i++) {
        const struct chunk_copy *chunk = tail->chunks[i];

        if (chunk->header.number != wanted)
            continue;
        last = &chunk->header;
        dwell_encoder_add(encoder, last, chunk->slots, chunk->slot_count);
        /* The chunk was still being filled. Events may have been added since it was copied, so
         * later chunks cannot follow it. */
        if (last->used_slots == 0) {
            dwell_encoder_add_blocked_time(encoder, last);
            break;
        }
        wanted++;
    }
    return last;
}

static void index_tail(struct trace *trace, struct process *process, struct dwell_encoder *encoder,
                       const struct tail *tail)
{
    const struct thread *thread =
        g_hash_table_lookup(process->threads_by_serial, GUINT_TO_POINTER(tail->thread));
    uint32_t features = process->facts.features;
    uint32_t first = tail->chunk_count > 0 ? tail->chunks[0]->header.number : 0;
    struct dwell_track track = {.began_midway =
                                    features & DWELL_FEATURE_FORKED || (!thread && first > 0)};
    uint32_t wanted = thread ? resume_track(trace, thread, &track) : first;
    struct dwell_chunk_header known = {.thread = tail->thread, .number = wanted - 1};
    const struct dwell_chunk_header *last;

    if (thread) {
        known.tid = thread->tid;
        memcpy(known.thread_name, thread->name, sizeof known.thread_name);
    }
    dwell_encoder_begin(
        encoder, &track,
        features & DWELL_FEATURE_CALL_SITES || process_is_patched(process) ? DWELL_BLOCK_SITES : 0);
    last = add_chunks(encoder, tail, wanted);
    add_counters(encoder, tail, last ? last : &known);
    if (dwell_encoder_finish(encoder) && encoder->block.thread != 0 && encoder->block.start_ns != 0)
        index_made_block(trace, process, encoder);
    dwell_track_release(&track);
}

void ring_tails_index(struct trace *trace, struct process *process, const GPtrArray *chunks,
                      const GArray *counters, bool is_running)
{
    struct dwell_encoder encoder = {0};
    struct chunk_copy *const *all_chunks = (void *)chunks->pdata;
    const struct dwell_counter *all_counters = (const void *)counters->data;

    for (guint chunk = 0, counter = 0;;) {
        struct tail tail = {.thread = DWELL_COUNTER_CHUNK, .is_running = is_running};

        if (chunk < chunks->len)
            tail.thread = all_chunks[chunk]->header.thread;
        if (counter < counters->len)
            tail.thread = MIN(tail.thread, all_counters[counter].thread);
        if (tail.thread == DWELL_COUNTER_CHUNK)
            break;
        for (; chunk < chunks->len && all_chunks[chunk]->header.thread == tail.thread; chunk++)
            tail.chunks = &all_chunks[chunk - tail.chunk_count++];
        for (; counter < counters->len && all_counters[counter].thread == tail.thread; counter++)
            tail.counters = &all_counters[counter - tail.counter_count++];
        index_tail(trace, process, &encoder, &tail);
    }
    dwell_encoder_release(&encoder);
}
