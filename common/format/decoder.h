/* Unpacks a block that the encoder made. It trusts nothing in the block.
 *
 * Only the tools link the decoder. They read the bytes from a file and interpret the steps. */
#pragma once

#include "common/base/cursor.h"
#include "common/format/encoder.h"
#include "common/format/locks.h"

#include <zstd.h>

/* A frame of a stack that a block's table holds. */
struct dwell_frame {
    struct dwell_origin origin;
    uint64_t stack;
    uint16_t tag;
};

/* Holds the block that was decoded last. Zeroed, it is ready. */
struct dwell_decoder {
    struct dwell_block header;
    struct dwell_buffer origins; /* header.origins of struct dwell_origin */
    /* struct dwell_frame: the stack at the start if the block is a checkpoint, and the frames above
     * header.min_depth at the end. */
    struct dwell_buffer start_frames, end_frames;
    /* These are set only by DWELL_DECODE_ALL. */
    const uint16_t *ops;
    const uint8_t *ticks; /* A byte for each step, and then DWELL_TICKS_GAP. */
    struct cursor gaps, args;

    /* Private. */
    struct cursor suspended; /* The rest of the table. */
    ZSTD_DCtx *decompressor;
    struct dwell_buffer streams[DWELL_STREAM_COUNT], wide_ticks;
};

/* Reads the head of a block's record. Returns false if it is too short. */
bool dwell_decode_head(struct cursor *in, struct dwell_block *header);

enum dwell_decode_extent { DWELL_DECODE_TABLE, DWELL_DECODE_ALL };

/* `in` is the head of a block's record, `head_bytes` long, and then its body. Returns false if the
 * block is damaged or does not fit in memory. */
bool dwell_decode_block(struct dwell_decoder *decoder, struct cursor in, size_t head_bytes,
                        enum dwell_decode_extent extent);
void dwell_decoder_release(struct dwell_decoder *decoder);

/* Gives `track` the suspended stacks that the block lists. Returns false if the thread has some but
 * this block leaves them out, in which case the caller tries the block before. */
bool dwell_decode_suspended(struct dwell_decoder *decoder, struct dwell_track *track);

/* Reads the bytes of a DWELL_EXTENSION_BATCH. Returns false if they are damaged. */
bool dwell_decode_batch(const struct dwell_decoder *decoder, struct cursor in, uint32_t *origin,
                        struct dwell_batch *batch);

/* A sample, as its extensions are read. Zeroed, it has no frames. */
struct dwell_sample {
    enum dwell_sample_kind kind;
    uint32_t epoch, frame_count;
    int64_t weight_ns;
    struct dwell_sample_frame frames[DWELL_SAMPLE_FRAMES_MAX]; /* Innermost first. */
};

/* Read the bytes of a DWELL_EXTENSION_FRAMES and of a DWELL_EXTENSION_SAMPLE. They return false if
 * those are damaged. */
bool dwell_decode_frames(struct cursor in, struct dwell_sample *sample);
bool dwell_decode_sample(struct cursor in, struct dwell_sample *sample);

/* Reads the bytes of a DWELL_EXTENSION_LOCK. Returns false if they are damaged. */
bool dwell_decode_lock(struct cursor in, struct dwell_lock_event *event);

struct gap {
    int64_t total_ns;
    int64_t parts_ns[DWELL_GAP_PARTS];
};

/* Reads the block's next gap. A gap longer than `most_ns` is damage, and fails the cursor. */
static inline struct gap dwell_decode_gap(struct dwell_decoder *decoder, int64_t most_ns)
{
    struct cursor *in = &decoder->gaps;
    uint64_t first = cursor_varint(in);
    uint64_t present = first & 1 ? cursor_varint(in) : 0;
    uint64_t left = first >> 1;
    struct gap gap = {0};

    if (left > (uint64_t)(most_ns > 0 ? most_ns : 0) / DWELL_TICK_NS) {
        in->failed = true;
        return gap;
    }
    gap.total_ns = (int64_t)left * DWELL_TICK_NS;
    for (unsigned part = 0; present != 0 && part < DWELL_GAP_PARTS; part++, present >>= 1) {
        uint64_t ticks = present & 1 ? cursor_varint(in) : 0;

        ticks = ticks < left ? ticks : left;
        gap.parts_ns[part] = (int64_t)ticks * DWELL_TICK_NS;
        left -= ticks;
    }
    return gap;
}
