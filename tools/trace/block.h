/* Reads blocks from their files, and rebuilds a thread's stack from them. */
#pragma once

#include "common/format/decoder.h"
#include "trace/trace.h"

/* Holds one decoded block. Only one thread may use a reader at a time. */
struct block_reader {
    struct dwell_decoder block;
    GHashTable *known_functions; /* The cache of resolve_function(). */

    const char *file;
    int fd;
    GByteArray *record;
};

/* A reader's buffers and cache are costly to build, so the trace has a pool of spare readers. */
struct block_reader *block_reader_take(struct trace *trace);
void block_reader_return(struct trace *trace, struct block_reader *reader);
void block_reader_destroy(void *reader);

/* Returns false if the block is damaged. */
bool block_read(struct block_reader *reader, const struct block_entry *entry,
                enum dwell_decode_extent extent);

enum block_edge { BLOCK_START, BLOCK_END };

/* Sets `frames` to the stack at the start or the end of a block of `thread`, reading back to the
 * last checkpoint. Returns false if some frames were lost to damage: those are all zero. */
bool block_find_stack(struct block_reader *reader, const struct thread *thread, guint block,
                      enum block_edge edge, GArray *frames);
