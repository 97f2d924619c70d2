/* The pool of chunks that all rings share. Any thread takes a chunk without a lock, and only the
 * drain gives chunks back or adds more. The chunk freed last is taken first, because it is likely
 * to be in the CPU's cache. */
#pragma once

#include "common/format/ring.h"

/* Chunks are numbered from 1, so that 0 can mean none. */
struct dwell_chunk *pool_chunk(uint32_t number);
/* Returns 0 if no chunk is free. */
uint32_t pool_try_take(void);
/* Waits for the drain if no chunk is free. Returns 0 if recording has stopped. */
uint32_t pool_take(void);
/* Clears the chunk's first `used_slots` slots, and frees it. */
void pool_give(uint32_t number, uint32_t used_slots);

/* For the drain: */
bool pool_is_low(void);
bool pool_has_waiters(void);
/* Whether no chunk is free and a thread is waiting for one. */
bool pool_is_empty(void);
/* Whether a thread has had to wait for a chunk since the last call. */
bool pool_ran_out(void);
bool pool_is_small(void);
/* Adds chunks. Returns 0 or -errno. */
int pool_grow(void);
/* Like pool_grow(), but falls back on the other places that store/ring_files.h lists. */
int pool_grow_anywhere(void);
/* Adds chunks if none is free, so that a slow thread does not notice a short stall of the disk. */
void pool_ensure_spare(void);
void pool_wake_waiters(void);
/* Gives up the memory of every chunk, and leaves the pool with none. */
void pool_retire(void);
