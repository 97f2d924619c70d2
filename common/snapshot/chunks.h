/* Reads the chunks of a rings file, which a running process may be changing. */
#pragma once

#include "common/format/ring.h"

#include <stddef.h>

enum {
    DWELL_CHUNK_COUNTERS =
        DWELL_CHUNK_SLOTS * sizeof(struct dwell_slot) / sizeof(struct dwell_counter)
};

/* The `thread` of the chunk at `offset`, which is 0 if the chunk is free or not there. */
uint32_t dwell_read_chunk_thread(int fd, uint64_t offset);
/* Returns how many slots are filled, or -1 if the chunk is free or was recycled meanwhile. */
int dwell_read_chunk(int fd, uint64_t offset, struct dwell_chunk *chunk);
/* Reads those counters of a DWELL_COUNTER_CHUNK that are in use, and returns their number.
 * `counters` must have room for twice DWELL_CHUNK_COUNTERS. */
size_t dwell_read_counters(int fd, uint64_t offset, struct dwell_counter *counters);
