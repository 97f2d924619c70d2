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

/* Sets `frames` to the stack at the start or the end of a block of `thread`, reading back as far as
 * it must. Returns false if some frames could not be known. */
enum block_edge { BLOCK_START, BLOCK_END };
bool block_find_stack(struct block_reader *reader, const struct thread *thread, guint block,
                      enum block_edge edge, GArray *frames);
