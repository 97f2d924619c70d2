/* Saves the sealed chunks of a ring as compressed blocks. Each drain thread has a saver. */
#pragma once

#include "record/ring.h"

/* Zeroed, it is ready. */
struct saver {
    struct dwell_encoder encoder;
    struct dwell_buffer record, workspace, tallies;
    struct ZSTD_CCtx_s *compressor;
};

/* Saves one block, if the ring has `least_chunks` sealed and no other thread is at it. */
bool saver_save(struct saver *saver, struct ring *ring, uint32_t least_chunks);
/* Under --keep-last, writes every thread's stack again before its last block can be dropped. That
 * takes up to a quarter of the space. For the main drain thread, between blocks. */
void saver_repeat_stacks(struct saver *saver);
