/* Encodes chunks as a block, compresses each of its streams, and appends it to the trace. */
#include "drain/block_writer.h"

#include "common/format/call_counts.h"
#include "drain/module_writer.h"
#include "drain/overlap.h"
#include "drain/run_delays.h"
#include "drain/sample.h"
#include "drain/slow_calls.h"
#include "drain/throttle.h"
#include "filter/recording_mode.h"
#include "modules/modules.h"
#include "process/settings.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "store/loss.h"
#include "store/store.h"
#include "thread/threads.h"

#include <string.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { COMPRESSIBLE_BYTES_MIN = 128, WINDOW_LOG = 18, HASH_LOG = 13 };

/* Bytes saved since the stacks were last repeated. Any recent value will do. */
static PER_PROCESS _Atomic uint64_t bytes_since_stacks;

static ZSTD_CCtx *find_compressor(struct block_writer *writer)
{
    const ZSTD_compressionParameters largest = {WINDOW_LOG, HASH_LOG, HASH_LOG, 1, 4, 0, ZSTD_fast};

    /* zstd gets memory of ours, so that it never calls the program's allocator. */
    if (!writer->compressor &&
        dwell_buffer_reserve(&writer->workspace, ZSTD_estimateCCtxSize_usingCParams(largest)))
        writer->compressor =
            ZSTD_initStaticCCtx(writer->workspace.data, writer->workspace.capacity);
    return writer->compressor;
}

/* Sequences of calls repeat, so they compress by matches. Times are noisy, so searching them for
 * matches is a waste, and only entropy coding helps. */
static void choose_parameters(ZSTD_CCtx *compressor, enum dwell_stream stream)
{
    bool is_noise = stream == DWELL_STREAM_GAPS ||
                    (stream == DWELL_STREAM_TICKS && settings.clock != DWELL_CLOCK_NONE &&
                     !(settings.features & DWELL_FEATURE_THROTTLE));

    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, is_noise ? ZSTD_HASHLOG_MIN : HASH_LOG);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, ZSTD_MINMATCH_MAX);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_targetLength, is_noise ? 4096 : 0);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, ZSTD_lcm_huffman);
}

static bool pack_stream(struct block_writer *writer, enum dwell_stream stream)
{
    const struct dwell_buffer *raw = &writer->encoder.streams[stream];
    ZSTD_CCtx *compressor = raw->bytes >= COMPRESSIBLE_BYTES_MIN ? find_compressor(writer) : NULL;
    size_t packed_bytes = raw->bytes;

    if (!dwell_buffer_reserve(&writer->record,
                              writer->record.bytes + ZSTD_compressBound(raw->bytes)))
        return false;
    if (compressor) {
        choose_parameters(compressor, stream);
        packed_bytes =
            ZSTD_compress2(compressor, (char *)writer->record.data + writer->record.bytes,
                           ZSTD_compressBound(raw->bytes), raw->data, raw->bytes);
    }
    /* Store the stream as it is if it did not shrink. zstd's errors are very large numbers, so they
     * land here too. */
    if (packed_bytes >= raw->bytes)
        return dwell_buffer_append(&writer->record, raw->data, raw->bytes);
    writer->encoder.block.streams[stream].packed_bytes = (uint32_t)packed_bytes;
    writer->record.bytes += packed_bytes;
    return true;
}

static bool count_calls(struct block_writer *writer)
{
    const struct dwell_encoder *encoder = &writer->encoder;
    const struct dwell_buffer *args = &encoder->streams[DWELL_STREAM_ARGS];
    size_t bytes = (encoder->block.origins + (size_t)1) * sizeof(uint64_t);

    if (!dwell_buffer_reserve(&writer->calls, bytes))
        return false;
    memset(writer->calls.data, 0, bytes);
    dwell_count_calls(encoder->streams[DWELL_STREAM_OPS].data, encoder->block.steps,
                      cursor_over(args->data, args->bytes), writer->calls.data,
                      encoder->block.origins);
    return true;
}

/* A reader knows that a chunk has been saved by its block. Under --keep-last, another drain thread
 * may delete that block before the chunk is freed, so the chunk is first marked as not in use. */
static int append_block(struct block_writer *writer, size_t body_bytes, const uint64_t *calls,
                        const struct ring *ring, uint32_t count)
{
    static PER_PROCESS struct os_lock lock;
    uint32_t first = atomic_load_explicit(&ring->released, memory_order_relaxed);
    int status;

    if (!calls)
        return store_append_block(writer->record.data, body_bytes, NULL, NULL);
    os_lock(&lock);
    status =
        store_append_block(writer->record.data, body_bytes, writer->encoder.origins.data, calls);
    for (uint32_t i = 0; i < count && status == 0; i++)
        pool_chunk(ring_queued_chunk(ring, first + i))->header.thread = 0;
    os_unlock(&lock);
    return status;
}

/* The block holds the ring's first `count` sealed chunks. */
static bool write_block(struct block_writer *writer, const struct ring *ring, uint32_t count)
{
    const size_t head_end = sizeof(struct dwell_record) + sizeof(struct dwell_block);
    bool keeps_calls = settings.keep_last_bytes && modules_any_patched();
    bool is_packed =
        dwell_encoder_finish(&writer->encoder) && (!keeps_calls || count_calls(writer));

    writer->record.bytes = head_end;
    for (enum dwell_stream stream = 0; stream < DWELL_STREAM_COUNT && is_packed; stream++)
        is_packed = pack_stream(writer, stream);
    if (!is_packed) {
        loss_stop(writer->encoder.track->depth >= DWELL_DEPTH_MAX ? DWELL_LOSS_DEPTH
                                                                  : DWELL_LOSS_MEMORY);
        return false;
    }
    memcpy((struct dwell_record *)writer->record.data + 1, &writer->encoder.block,
           sizeof writer->encoder.block);
    module_writer_add_images(writer->encoder.origins.data, writer->encoder.block.origins);
    return !loss_stop_on_error(append_block(writer, writer->record.bytes - head_end,
                                            keeps_calls ? writer->calls.data : NULL, ring, count));
}

static uint32_t block_flags(void)
{
    return (recording_has_sites() ? DWELL_BLOCK_SITES : 0) |
           (settings.features & DWELL_FEATURE_THROTTLE ? DWELL_BLOCK_ESTIMATES : 0) |
           (settings.keep_last_bytes ? DWELL_BLOCK_CHECKPOINT : 0);
}

static void add_chunk(struct block_writer *writer, const struct dwell_chunk *chunk,
                      uint32_t fenced_ps)
{
    struct dwell_encoder *encoder = &writer->encoder;
    bool has_probe = fenced_ps != 0 && chunk_has_probe(chunk->header.number);
    struct sample sample = sample_begin(encoder);
    struct overlap_sample probe;

    if (has_probe)
        overlap_begin(encoder, &probe);
    dwell_encoder_add(encoder, &chunk->header, chunk->slots, chunk->header.used_slots);
    if (has_probe && !encoder->failed)
        overlap_learn(&probe, fenced_ps);
    if (encoder->block.flags & DWELL_BLOCK_ESTIMATES && !encoder->failed)
        throttle_learn(sample, &writer->scratch);
}

static bool save_block(struct block_writer *writer, struct thread *thread, uint32_t count)
{
    struct dwell_encoder *encoder = &writer->encoder;
    uint32_t first = atomic_load_explicit(&thread->ring.released, memory_order_relaxed);
    uint32_t fenced_ps = atomic_load_explicit(&thread->calibration.fenced_ps, memory_order_relaxed);

    run_delays_settle(thread);
    dwell_encoder_begin(encoder, &thread->encoding.track,
                        block_flags() | (fenced_ps ? DWELL_BLOCK_DISCOUNTS : 0));
    for (uint32_t i = 0; i < count && !encoder->failed; i++)
        add_chunk(writer, pool_chunk(ring_queued_chunk(&thread->ring, first + i)), fenced_ps);
    if (fenced_ps)
        overlap_put_discounts(encoder, fenced_ps);
    if (encoder->block.flags & DWELL_BLOCK_ESTIMATES)
        throttle_put_estimates(encoder);
    if (slow_calls_are_wanted())
        slow_calls_scan_block(thread, encoder, &writer->scratch);
    if (!write_block(writer, &thread->ring, count))
        return false;
    ring_release(&thread->ring, count, encoder);
    return true;
}

bool block_writer_claim(struct thread *thread)
{
    /* Pairs with the release in block_writer_unclaim(). */
    return consumer_is_working() &&
           !atomic_exchange_explicit(&thread->encoding.is_claimed, true, memory_order_acquire);
}

void block_writer_unclaim(struct thread *thread)
{
    /* Pairs with the acquire in block_writer_claim(). */
    atomic_store_explicit(&thread->encoding.is_claimed, false, memory_order_release);
}

bool block_writer_save(struct block_writer *writer, struct thread *thread, uint32_t least_chunks)
{
    uint32_t backlog;
    bool has_saved;

    if (ring_backlog(&thread->ring) < least_chunks || !block_writer_claim(thread))
        return false;
    backlog = ring_backlog(&thread->ring);
    has_saved =
        backlog >= least_chunks && save_block(writer, thread, MIN(backlog, ring_block_chunks()));
    block_writer_unclaim(thread);
    if (has_saved)
        atomic_fetch_add_explicit(&bytes_since_stacks, writer->record.bytes, memory_order_relaxed);
    return has_saved;
}

/* Writes a block that has the thread's stack and no steps, and returns its size. */
static size_t repeat_stack(struct block_writer *writer, struct thread *thread)
{
    struct dwell_chunk_header last = {
        .thread = thread->serial,
        .number = atomic_load_explicit(&thread->ring.released, memory_order_relaxed) - 1,
        .tid = thread->clock.tid};

    if (thread->encoding.track.depth == 0 || thread->encoding.track.now == 0)
        return 0;
    os_thread_name(thread->clock.tid, last.thread_name);
    dwell_encoder_begin(&writer->encoder, &thread->encoding.track, block_flags());
    dwell_encoder_add(&writer->encoder, &last, thread->calibration.scratch, 0);
    return write_block(writer, &thread->ring, 0) ? writer->record.bytes : 0;
}

void block_writer_repeat_stacks(struct block_writer *writer)
{
    uint64_t limit = settings.keep_last_bytes, bytes = 0;

    if (limit == 0 || atomic_load_explicit(&bytes_since_stacks, memory_order_relaxed) < limit / 2)
        return;
    atomic_store_explicit(&bytes_since_stacks, 0, memory_order_relaxed);
    for (struct thread *thread = threads_first(); thread && bytes < limit / 4;
         thread = thread->next) {
        if (atomic_load(&thread->state) == THREAD_ACTIVE && block_writer_claim(thread)) {
            bytes += repeat_stack(writer, thread);
            block_writer_unclaim(thread);
        }
    }
}
