/* Saves the sealed chunks of a ring as compressed blocks. Each drain thread has a writer. */
#pragma once

#include "thread/thread.h"

/* A zeroed struct is ready for use. */
struct block_writer {
    struct dwell_encoder encoder;
    struct dwell_buffer record;    /* The block as it goes into the file. */
    struct dwell_buffer workspace; /* The memory of `compressor`. */
    struct dwell_buffer scratch;
    struct dwell_buffer calls; /* The block's calls by origin, under --keep-last. */
    struct ZSTD_CCtx_s *compressor;
};

/* A claim makes this drain thread the ring's one consumer, and hands it the encoder's track. */
bool block_writer_claim(struct thread *thread);
void block_writer_unclaim(struct thread *thread);
/* Saves one block, if the ring has at least `least_chunks` sealed and no other drain thread is
 * saving it. Returns whether it did. */
bool block_writer_save(struct block_writer *writer, struct thread *thread, uint32_t least_chunks);
/* Under --keep-last, writes each thread's stack again before the last block that holds it can be
 * dropped. That takes up to a quarter of the space. The main drain thread calls it between
 * blocks. */
void block_writer_repeat_stacks(struct block_writer *writer);
