/* Reads and unpacks blocks, trusting nothing in them. */
#pragma once

#include "symbols/cursor.h"
#include "trace/trace.h"

#include <zstd.h>

struct block_frame {
    struct dwell_origin origin; /* All zero if the frame was entered in a damaged block. */
    uint64_t stack;
    uint16_t tag;
};

/* Holds one block at a time, and serves one thread of ours at a time. */
struct block_reader {
    struct dwell_block header;
    GArray *origins;                   /* struct dwell_origin */
    GArray *start_frames, *end_frames; /* struct block_frame */
    struct cursor suspended;           /* The rest of the table: see DWELL_STACKS_LISTED. */
    /* Only after a whole read: */
    const uint16_t *ops;
    const uint8_t *ticks; /* A byte for each step, and then DWELL_TICKS_GAP. */
    struct cursor gaps, args;

    GHashTable *known_functions; /* For function.c, which is slow without. */

    const char *file;
    int fd;
    ZSTD_DCtx *decompressor;
    GByteArray *record, *streams[DWELL_STREAM_COUNT], *wide_ticks;
};

/* Readers are costly, so the trace keeps the idle ones. */
struct block_reader *block_reader_take(struct trace *trace);
void block_reader_return(struct trace *trace, struct block_reader *reader);
void block_reader_destroy(void *reader);

enum block_extent { BLOCK_TABLE_ONLY, BLOCK_WHOLE };

/* Returns false if the block is damaged. */
bool block_read(struct block_reader *reader, const struct block_entry *entry,
                enum block_extent extent);

struct gap {
    int64_t total_ns;
    int64_t parts_ns[DWELL_GAP_PARTS];
};

/* The next gap of the block, which is damaged if that is longer than `most_ns`. */
static inline struct gap block_read_gap(struct block_reader *reader, int64_t most_ns)
{
    struct cursor *in = &reader->gaps;
    uint64_t first = cursor_varint(in);
    uint64_t present = first & 1 ? cursor_varint(in) : 0;
    uint64_t left = first >> 1;
    struct gap gap = {0};

    if (left > (uint64_t)MAX(most_ns, 0) / DWELL_TICK_NS) {
        in->failed = true;
        return gap;
    }
    gap.total_ns = (int64_t)left * DWELL_TICK_NS;
    for (unsigned part = 0; present != 0 && part < DWELL_GAP_PARTS; part++, present >>= 1) {
        uint64_t ticks = present & 1 ? cursor_varint(in) : 0;

        ticks = MIN(ticks, left);
        gap.parts_ns[part] = (int64_t)ticks * DWELL_TICK_NS;
        left -= ticks;
    }
    return gap;
}

/* Reads `count` frames from the table of the block that was read last. */
bool block_read_frames(const struct block_reader *reader, struct cursor *in, uint32_t count,
                       GArray *frames);

/* Sets `frames` to the stack at the start or the end of a block of `thread`, reading back as far as
 * it must. Returns false if some frames could not be known. */
enum block_edge { BLOCK_START, BLOCK_END };
bool block_find_stack(struct block_reader *reader, const struct thread *thread, guint block,
                      enum block_edge edge, GArray *frames);
