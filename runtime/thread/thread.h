/* What the runtime knows of one thread of the program.
 *
 * These are never freed, so any thread may follow the list of them. One whose thread is gone is
 * used again for a new thread. */
#pragma once

#include "clock/thread_clock.h"
#include "ring/ring.h"
#include "thread/calibration.h"
#include "thread/writer.h"

enum thread_state { THREAD_FREE, THREAD_ACTIVE, THREAD_ENDING };

/* What was last copied of one ring. Zeroed, nothing was. */
struct recent_copy {
    uint32_t place; /* In the file, in chunks, from 1. */
    uint32_t thread, sealed, slots, idle_rounds;
};

/* What the drain remembers of a thread from one block to the next. */
struct encoding {
    _Atomic bool is_claimed; /* By one of the drain's threads. */
    struct dwell_track track;
    struct recent_copy recent;
};

struct thread {
    struct thread *next, *next_free;
    struct writer *writer;
    _Atomic uint32_t state;
    uint32_t generation; /* Of the process that made it. */
    uint32_t serial;

    /* Held by the thread on its slow path, or by the drain when it acts as the producer instead. It
     * guards what follows, and the producer's end of the ring. */
    struct os_lock lock;
    uint32_t noted_epoch;
    char name[DWELL_THREAD_NAME_BYTES];
    uint64_t named_ns;
    struct thread_clock clock;
    struct calibration calibration;
    uintptr_t altstack_start, altstack_bytes;
    uintptr_t vfork_stack;
    uint64_t vfork_child_gone_ns;
    bool is_saved_for_fork; /* The encoder's track is up to date, and a child may use it. */

    struct ring ring;
    struct encoding encoding;
};

/* NULL until the thread's first event. In a child process it may still be the parent's. */
extern THREAD_LOCAL struct thread *own_thread;

/* How many of its chunks must be sealed before the drain saves them. */
uint32_t thread_chunks_worth_saving(const struct thread *thread);

/* With its lock held: */

/* Finds where the hooks have got to. */
void thread_take_position(struct thread *thread);
/* Lets them go on from the ring's position. */
void thread_give_position(struct thread *thread);
/* Makes a chunk from the pool the open one. */
void thread_begin_chunk(struct thread *thread, uint32_t number);
/* Makes room for `slots` more before the spare ones. Returns false if recording has stopped. */
bool thread_make_room(struct thread *thread, uint32_t slots);
void thread_put_reading(struct thread *thread, const struct reading *reading);
/* Seals the open chunk with the time until now. Off the slow path, for the thread or the drain. */
void thread_close_chunk(struct thread *thread);
