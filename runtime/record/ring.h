/* A thread's ring: the queue of chunks that it has filled and the drain has not yet saved.
 *
 * One producer and one consumer at a time, with no lock between them. The counts only grow, and
 * sealed - released stays below the ring's capacity: a thread with a full ring waits. Rings are
 * never freed, so any thread may follow the list of them. */
#pragma once

#include "drain/recent.h"
#include "dwell/encoder.h"
#include "record/clock.h"
#include "record/holes.h"
#include "record/writer.h"

enum {
    RING_CHUNKS_MAX = 1024,
    /* The hooks leave the last slots of a chunk for the notes that close it. */
    RING_SPARE_SLOTS = 16,
    RING_SCRATCH_SLOTS = 96,
};

enum ring_state { RING_FREE, RING_ACTIVE, RING_ENDING };

struct ring {
    struct ring *next, *next_free;
    struct writer *writer;
    _Atomic uint32_t state;
    uint32_t generation; /* Of the process that made it. */
    uint32_t serial;

    /* Held by the thread on its slow path, or by the drain when it closes the chunk instead. */
    struct os_lock lock;
    uint32_t chunk_number;
    struct dwell_chunk *chunk; /* The one being filled, or NULL. */
    struct dwell_slot *position;
    uint32_t noted_epoch;
    char name[DWELL_THREAD_NAME_BYTES];
    uint64_t named_ns;
    struct thread_clock clock;
    struct dwell_cost cost;
    _Atomic uint32_t fenced_ps; /* The cost of a hook in a probe, or 0. Any recent value will do. */
    uint32_t libcall_total_ps;
    int32_t spread_ps;
    uintptr_t altstack_start, altstack_bytes;
    uintptr_t vfork_stack;
    uint64_t vfork_child_gone_ns;
    bool is_saved_for_fork; /* `track` is up to date, and a child may use it. */
    _Atomic uint32_t sealed;

    /* The drain's. */
    _Alignas(64) _Atomic uint32_t released;
    _Atomic bool is_awaited, is_claimed;
    struct dwell_track track;
    struct holes holes;
    struct recent_copy recent;

    struct dwell_slot scratch[RING_SCRATCH_SLOTS];
    uint32_t queue[]; /* Chunk numbers. */
};

/* NULL until the thread's first event. In a child process it may still be the parent's. */
extern THREAD_LOCAL struct ring *own_ring;

struct ring *rings_first(void);
/* A ring for the calling thread, or NULL. */
struct ring *ring_create(void);
/* For the drain, once the thread is gone and its chunks are saved. */
void ring_recycle(struct ring *ring);
/* In a child process: leaves the parent's rings behind. */
void rings_forget(void);
bool ring_is_inherited(const struct ring *ring);

/* Sends every thread's next event down the slow path. */
void rings_alert(void);
uint32_t rings_alert_count(void);

/* How many chunks make a block. */
uint32_t ring_block_chunks(void);
/* How many must be sealed before the drain saves them. */
uint32_t ring_chunks_worth_saving(const struct ring *ring);
uint32_t ring_queued_chunk(const struct ring *ring, uint32_t count);
uint32_t ring_backlog(const struct ring *ring);

/* With the ring's lock held: */

/* Where the hooks have got to in the open chunk. */
struct dwell_slot *ring_claimed_end(const struct ring *ring);
/* Goes on from there. */
void ring_take_position(struct ring *ring);
/* Lets them go on from there. */
void ring_give_position(struct ring *ring);
/* Makes room for `slots` more before the spare ones. Returns false if recording has stopped. */
bool ring_make_room(struct ring *ring, uint32_t slots);
/* Makes a chunk from the pool the open one. */
void ring_begin_chunk(struct ring *ring, uint32_t number);
void ring_put(struct ring *ring, uint64_t what, uint64_t when);
void ring_put_reading(struct ring *ring, const struct reading *reading);
/* Hands the chunk to the drain. */
void ring_seal(struct ring *ring);
/* The same between visits, with the time until now. For its own thread, or the drain. */
void ring_close(struct ring *ring);

/* Waits until the drain has saved all that is sealed. */
void ring_await_drain(struct ring *ring);

/* For the drain: frees the first `count` sealed chunks, but for those that have holes. */
void ring_release(struct ring *ring, uint32_t count, const struct dwell_encoder *encoder);
/* Whether the drain passed this slot while it was empty. `ring` may be NULL. */
bool ring_reclaim_hole(struct ring *ring, const struct dwell_slot *slot);
