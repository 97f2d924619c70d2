/* A ring: the queue of chunks that one thread has filled and the consumer has not yet saved.
 *
 * One producer and one consumer at a time, with no lock between them. The counts only grow, and
 * sealed - released stays below the ring's capacity: a producer with a full ring waits. */
#pragma once

#include "ring/holes.h"

enum {
    /* The hooks leave the last slots of a chunk for the notes that close it. */
    RING_SPARE_SLOTS = 16,
};

/* Zeroed but for `queue`, it is empty. */
struct ring {
    /* The producer's. */
    struct dwell_chunk *chunk; /* The one being filled, or NULL. */
    struct dwell_slot *position;
    uint32_t chunk_number;
    _Atomic uint32_t sealed;
    uint32_t *queue; /* The numbers of the sealed chunks. */

    /* The consumer's. */
    _Alignas(64) _Atomic uint32_t released;
    _Atomic bool is_awaited;
    struct holes holes;
};

/* A cursor is the number of free slots above the address of the next. */
enum { CURSOR_ROOM_SHIFT = 48 };
#define CURSOR_STEP (sizeof(struct dwell_slot) - (UINT64_C(1) << CURSOR_ROOM_SHIFT))
#define CURSOR_ADDRESS_MASK ((UINT64_C(1) << CURSOR_ROOM_SHIFT) - 1)

static inline struct dwell_slot *cursor_slot(uint64_t cursor)
{
    return (struct dwell_slot *)(cursor & CURSOR_ADDRESS_MASK);
}

static inline void slot_store(struct dwell_slot *slot, uint64_t what, uint64_t when)
{
    slot->when = when;
    /* Publishes the slot. Pairs with the acquires in the encoder's slots.c. */
    __atomic_store_n(&slot->what, what, __ATOMIC_RELEASE);
}

/* How many chunks make a block. */
uint32_t ring_block_chunks(void);
/* How many chunks are sealed and not yet released. */
uint32_t ring_backlog(const struct ring *ring);

/* For the producer: */

/* Makes a chunk from the pool the open one. */
void ring_open(struct ring *ring, uint32_t number);
/* Whether there is an open chunk with so many slots before the spare ones. */
bool ring_has_room(const struct ring *ring, uint32_t slots);
void ring_put(struct ring *ring, uint64_t what, uint64_t when);
/* The cursor from which the hooks go on, and where they have got to in the open chunk. */
uint64_t ring_cursor(const struct ring *ring);
struct dwell_slot *ring_claimed_end(const struct ring *ring, uint64_t cursor);
/* Hands the open chunk to the consumer. */
void ring_seal(struct ring *ring);
/* Returns false if recording has stopped first. */
bool ring_await_backlog_below(struct ring *ring, uint32_t limit);
/* Whether the consumer passed this slot while it was empty. */
bool ring_reclaim_hole(struct ring *ring, const struct dwell_slot *slot);

/* For the consumer: */

uint32_t ring_queued_chunk(const struct ring *ring, uint32_t count);
/* Frees the first `count` sealed chunks, but for those that have holes. */
void ring_release(struct ring *ring, uint32_t count, const struct dwell_encoder *encoder);
