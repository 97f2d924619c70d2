/* The chunks of the rings. Any thread takes one without a lock; only the drain gives them back
 * or adds more. The chunk freed last is taken first, so it is likely to be in the cache. */
#pragma once

#include "common/format/ring.h"

/* Chunks have numbers from 1. */
struct dwell_chunk *pool_chunk(uint32_t number);
/* Returns 0 if there is none free. */
uint32_t pool_try_take(void);
/* Waits for the drain if it must. Returns 0 if recording has stopped. */
uint32_t pool_take(void);
/* Clears the chunk's first `used_slots` slots, and frees it. */
void pool_give(uint32_t number, uint32_t used_slots);

/* For the drain: */
bool pool_is_low(void);
bool pool_has_waiters(void);
bool pool_is_empty(void);
/* Whether a thread has had to wait since this was last asked. */
bool pool_ran_out(void);
bool pool_is_small(void);
int pool_grow(void);
/* The same, in a worse place if need be. */
int pool_grow_anywhere(void);
/* With a free chunk, a slow thread does not notice a short stall of the disk. */
void pool_keep_spare(void);
/* Lets threads that wait for a chunk look again. */
void pool_announce(void);
/* Lets go of every chunk. */
void pool_retire(void);
