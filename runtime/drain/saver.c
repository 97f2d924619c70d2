#include "drain/saver.h"

#include "drain/drain.h"
#include "drain/overlap.h"
#include "drain/store.h"
#include "drain/throttle.h"
#include "modules/modules.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/pool.h"

#include <string.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { COMPRESSIBLE_BYTES_MIN = 128, WINDOW_LOG = 18, HASH_LOG = 13 };

/* Any recent value will do. */
static _Atomic uint64_t bytes_since_stacks;

static ZSTD_CCtx *find_compressor(struct saver *saver)
{
    const ZSTD_compressionParameters largest = {WINDOW_LOG, HASH_LOG, HASH_LOG, 1, 4, 0, ZSTD_fast};

    /* In memory of our own, so that zstd never calls the program's allocator. */
    if (!saver->compressor &&
        dwell_buffer_reserve(&saver->workspace, ZSTD_estimateCCtxSize_usingCParams(largest)))
        saver->compressor = ZSTD_initStaticCCtx(saver->workspace.data, saver->workspace.capacity);
    return saver->compressor;
}

/* Calls repeat, so matches do the work. Times are noise: looking for matches is a waste, and
 * entropy coding does it all. */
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

static bool pack_stream(struct saver *saver, enum dwell_stream stream)
{
    const struct dwell_buffer *raw = &saver->encoder.streams[stream];
    ZSTD_CCtx *compressor = raw->bytes >= COMPRESSIBLE_BYTES_MIN ? find_compressor(saver) : NULL;
    size_t packed_bytes = raw->bytes;

    if (!dwell_buffer_reserve(&saver->record, saver->record.bytes + ZSTD_compressBound(raw->bytes)))
        return false;
    if (compressor) {
        choose_parameters(compressor, stream);
        packed_bytes = ZSTD_compress2(compressor, (char *)saver->record.data + saver->record.bytes,
                                      ZSTD_compressBound(raw->bytes), raw->data, raw->bytes);
    }
    /* An error is a very large number. */
    if (packed_bytes >= raw->bytes)
        return dwell_buffer_append(&saver->record, raw->data, raw->bytes);
    saver->encoder.block.streams[stream].packed_bytes = (uint32_t)packed_bytes;
    saver->record.bytes += packed_bytes;
    return true;
}

static bool write_block(struct saver *saver)
{
    const size_t head_end = sizeof(struct dwell_record) + sizeof(struct dwell_block);
    bool is_packed = dwell_encoder_finish(&saver->encoder);

    saver->record.bytes = head_end;
    for (enum dwell_stream stream = 0; stream < DWELL_STREAM_COUNT && is_packed; stream++)
        is_packed = pack_stream(saver, stream);
    if (!is_packed) {
        session_stop(saver->encoder.track->depth >= DWELL_DEPTH_MAX ? DWELL_LOSS_DEPTH
                                                                    : DWELL_LOSS_MEMORY);
        return false;
    }
    memcpy((struct dwell_record *)saver->record.data + 1, &saver->encoder.block,
           sizeof saver->encoder.block);
    modules_keep_images_of(saver->encoder.origins.data, saver->encoder.block.origins);
    return store_append_block(saver->record.data, saver->record.bytes - head_end);
}

static uint32_t block_flags(void)
{
    return (settings.features & DWELL_FEATURE_CALL_SITES ? DWELL_BLOCK_SITES : 0) |
           (settings.features & DWELL_FEATURE_THROTTLE ? DWELL_BLOCK_ESTIMATES : 0) |
           (settings.keep_last_bytes ? DWELL_BLOCK_CHECKPOINT : 0);
}

static void add_chunk(struct saver *saver, const struct dwell_chunk *chunk, uint32_t fenced_ps)
{
    struct dwell_encoder *encoder = &saver->encoder;
    bool has_probe = fenced_ps != 0 && chunk_has_probe(chunk->header.number);
    struct sample sample = sample_begin(encoder);
    struct overlap_sample probe;

    if (has_probe)
        overlap_begin(encoder, &probe);
    dwell_encoder_add(encoder, &chunk->header, chunk->slots, chunk->header.used_slots);
    if (has_probe && !encoder->failed)
        overlap_learn(&probe, fenced_ps);
    if (encoder->block.flags & DWELL_BLOCK_ESTIMATES && !encoder->failed)
        throttle_learn(sample, &saver->tallies);
}

static bool save_block(struct saver *saver, struct ring *ring, uint32_t count)
{
    struct dwell_encoder *encoder = &saver->encoder;
    uint32_t first = atomic_load_explicit(&ring->released, memory_order_relaxed);
    uint32_t fenced_ps = atomic_load_explicit(&ring->fenced_ps, memory_order_relaxed);

    dwell_encoder_begin(encoder, &ring->track,
                        block_flags() | (fenced_ps ? DWELL_BLOCK_DISCOUNTS : 0));
    for (uint32_t i = 0; i < count && !encoder->failed; i++)
        add_chunk(saver, pool_chunk(ring_queued_chunk(ring, first + i)), fenced_ps);
    if (fenced_ps)
        overlap_put_discounts(encoder, fenced_ps);
    if (encoder->block.flags & DWELL_BLOCK_ESTIMATES)
        throttle_put_estimates(encoder);
    if (!write_block(saver))
        return false;
    ring_release(ring, count, encoder);
    return true;
}

/* The claim hands the ring's track from one drain thread to the next. */
static bool claim(struct ring *ring)
{
    /* Pairs with the release in unclaim(). */
    return drain_is_working() &&
           !atomic_exchange_explicit(&ring->is_claimed, true, memory_order_acquire);
}

static void unclaim(struct ring *ring)
{
    /* Pairs with the acquire in claim(). */
    atomic_store_explicit(&ring->is_claimed, false, memory_order_release);
}

bool saver_save(struct saver *saver, struct ring *ring, uint32_t least_chunks)
{
    uint32_t backlog;
    bool has_saved;

    if (ring_backlog(ring) < least_chunks || !claim(ring))
        return false;
    backlog = ring_backlog(ring);
    has_saved =
        backlog >= least_chunks && save_block(saver, ring, MIN(backlog, ring_block_chunks()));
    unclaim(ring);
    if (has_saved)
        atomic_fetch_add_explicit(&bytes_since_stacks, saver->record.bytes, memory_order_relaxed);
    return has_saved;
}

/* Writes a block with no steps, and returns its size. */
static size_t repeat_stack(struct saver *saver, struct ring *ring)
{
    struct dwell_chunk_header last = {
        .thread = ring->serial,
        .number = atomic_load_explicit(&ring->released, memory_order_relaxed) - 1,
        .tid = ring->clock.tid};

    if (ring->track.depth == 0 || ring->track.now == 0)
        return 0;
    os_thread_name(ring->clock.tid, last.thread_name);
    dwell_encoder_begin(&saver->encoder, &ring->track, block_flags());
    dwell_encoder_add(&saver->encoder, &last, ring->scratch, 0);
    return write_block(saver) ? saver->record.bytes : 0;
}

void saver_repeat_stacks(struct saver *saver)
{
    uint64_t limit = settings.keep_last_bytes, bytes = 0;

    if (limit == 0 || atomic_load_explicit(&bytes_since_stacks, memory_order_relaxed) < limit / 2)
        return;
    atomic_store_explicit(&bytes_since_stacks, 0, memory_order_relaxed);
    for (struct ring *ring = rings_first(); ring && bytes < limit / 4; ring = ring->next) {
        if (atomic_load(&ring->state) == RING_ACTIVE && claim(ring)) {
            bytes += repeat_stack(saver, ring);
            unclaim(ring);
        }
    }
}
