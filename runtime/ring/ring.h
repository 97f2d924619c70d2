/* A ring is the queue of chunks that one thread has filled and the drain has not yet saved.
 *
 * It has one producer and one consumer at a time, with no lock between them. The producer is
 * whoever holds the thread's lock, and the consumer is the drain thread that has claimed the
 * thread's encoding. A chunk goes round these states:
 *
 *   free   -> open    The producer takes it from the pool: ring_open().
 *   open   -> sealed  The producer queues it, when it is full or must be saved now: ring_seal().
 *   sealed -> free    The consumer has written it to the trace: ring_release(). A chunk with a
 *                     slot that is still to be filled is held back for a while: see holes.h.
 *
 * The counts `sealed` and `released` only grow. Their difference, the backlog, is limited by the
 * ring's capacity: a producer whose ring is full waits. The ring is empty after each parking of the
 * session, and passes to a new thread with its struct thread. */
#pragma once

#include "ring/holes.h"

enum {
    /* The hooks leave the last slots of a chunk for the notes that close it. */
    RING_SPARE_SLOTS = 16,
};

/* A new ring is all zeros, except for `queue`. */
struct ring {
    /* Written by the producer. */
    struct dwell_chunk *chunk;   /* The one being filled, or NULL. */
    struct dwell_slot *position; /* Its next slot. The hooks run ahead, with a cursor. */
    uint32_t chunk_number;
    _Atomic uint32_t sealed;
    uint32_t *queue; /* The numbers of the sealed chunks. */

    /* Written by the consumer, except that a waiting producer sets `is_awaited`, and that the holes
     * have their own lock. */
    _Alignas(64) _Atomic uint32_t released;
    _Atomic bool is_awaited;
    struct holes holes;
};

/* A cursor is the hooks' position in the open chunk. Its low bits are the address of the next slot,
 * and its high bits count the free slots. So one addition of CURSOR_STEP claims a slot, and the
 * result is negative if there was none. */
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

/* The most chunks that go into one block of the trace. */
uint32_t ring_block_chunks(void);
/* How many chunks are sealed and not yet released. */
uint32_t ring_backlog(const struct ring *ring);

/* For the producer: */

/* Makes a chunk from the pool the open one. */
void ring_open(struct ring *ring, uint32_t number);
/* Whether a chunk is open and has `slots` free slots, not counting the spare ones. */
bool ring_has_room(const struct ring *ring, uint32_t slots);
void ring_put(struct ring *ring, uint64_t what, uint64_t when);
/* The cursor for the ring's position, or 0 if no chunk is open. */
uint64_t ring_cursor(const struct ring *ring);
/* The end of the slots that the hooks have claimed in the open chunk, given their cursor. */
struct dwell_slot *ring_claimed_end(const struct ring *ring, uint64_t cursor);
/* Hands the open chunk to the consumer. */
void ring_seal(struct ring *ring);
/* Waits for the consumer. Returns false if recording stops first. */
bool ring_await_backlog_below(struct ring *ring, uint32_t limit);
/* Like holes_reclaim(), but first waits until the consumer has read the slot's chunk, if that is
 * sealed. */
bool ring_reclaim_hole(struct ring *ring, const struct dwell_slot *slot);

/* For the consumer: */

/* The number in the pool of the chunk that was sealed after `count` others. */
uint32_t ring_queued_chunk(const struct ring *ring, uint32_t count);
/* Frees the first `count` sealed chunks, except for those that have holes. */
void ring_release(struct ring *ring, uint32_t count, const struct dwell_encoder *encoder);
