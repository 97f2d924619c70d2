/* Reads blocks from their files, and rebuilds a thread's stack from them. */
#pragma once

#include "common/format/decoder.h"
#include "trace/trace.h"

/* Holds one block at a time, and serves one thread of ours at a time. */
struct block_reader {
    struct dwell_decoder block;
    GHashTable *known_functions; /* For function.c, which is slow without. */

    const char *file;
    int fd;
    GByteArray *record;
};

/* Readers are costly, so the trace keeps the idle ones. */
struct block_reader *block_reader_take(struct trace *trace);
void block_reader_return(struct trace *trace, struct block_reader *reader);
void block_reader_destroy(void *reader);

/* Returns false if the block is damaged. */
bool block_read(struct block_reader *reader, const struct block_entry *entry,
                enum dwell_decode_extent extent);

/* Sets `frames` to the stack at the start or the end of a block of `thread`, reading back as far as
 * it must. Returns false if some frames could not be known: those are all zero. */
enum block_edge { BLOCK_START, BLOCK_END };
bool block_find_stack(struct block_reader *reader, const struct thread *thread, guint block,
                      enum block_edge edge, GArray *frames);
