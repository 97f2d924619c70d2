/* Saves the sealed chunks of a ring as compressed blocks. Each drain thread has a writer. */
#pragma once

#include "thread/thread.h"

/* Zeroed, it is ready. */
struct block_writer {
    struct dwell_encoder encoder;
    struct dwell_buffer record, workspace, tallies;
    struct ZSTD_CCtx_s *compressor;
};

/* Saves one block, if the ring has `least_chunks` sealed and no other thread is at it. */
bool block_writer_save(struct block_writer *writer, struct thread *thread, uint32_t least_chunks);
/* Under --keep-last, writes every thread's stack again before its last block can be dropped. That
 * takes up to a quarter of the space. For the main drain thread, between blocks. */
void block_writer_repeat_stacks(struct block_writer *writer);
