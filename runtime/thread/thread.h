/* The runtime's state for one thread of the program.
 *
 * A struct thread is never freed, so any thread may walk the list of them without a lock. It is
 * reused for a new thread instead:
 *
 *   FREE   -> ACTIVE  The thread itself, at its first event: thread_create().
 *   ACTIVE -> ENDING  The thread itself, in the destructor of a pthread key. Later destructors
 *                     may still record events. The drain now saves each chunk once it is sealed.
 *   ENDING -> FREE    The main drain thread, once the kernel says that the thread is gone and its
 *                     chunks are saved: thread_recycle().
 *   ACTIVE -> FREE    The same, for a thread that ended without running destructors.
 *
 * A forked child starts a new list. It reads its parent's struct only to copy the open frames. */
#pragma once

#include "clock/thread_clock.h"
#include "ring/ring.h"
#include "thread/calibration.h"
#include "thread/call_watch.h"
#include "thread/run_delay.h"
#include "thread/sampling.h"
#include "thread/writer.h"

enum thread_state { THREAD_FREE, THREAD_ACTIVE, THREAD_ENDING };

/* What drain/recent.c last copied of a thread's open chunk. All zeros means nothing yet. */
struct recent_copy {
    uint32_t place; /* Where the copy is in the file, in chunks, counted from 1. */
    uint32_t thread, sealed, slots, idle_rounds;
};

/* The encoder's state for a thread, from one block to the next. */
struct encoding {
    _Atomic bool is_claimed; /* By the drain thread that is now using `track`. */
    struct dwell_track track;
    struct call_watch watch;
};

struct thread {
    /* Written by threads.c, with the list's lock held. */
    struct thread *next, *next_free;
    struct writer *writer;
    uint32_t generation; /* Of the process that made it: see thread_is_inherited(). */
    uint32_t serial;     /* Identifies the thread in the trace, since tids are reused. */

    /* An enum thread_state. Sequentially consistent: the store in thread_create() publishes the
     * clock to the drain's loads. */
    _Atomic uint32_t state;

    /* Written with `lock` held, as is the producer's end of the ring. The thread holds it on the
     * slow path, and the drain while it adds to the ring in the thread's place. */
    struct os_lock lock;
    uint32_t noted_epoch; /* The modules' epoch, as last noted in the ring. */
    char name[DWELL_THREAD_NAME_BYTES];
    uint64_t named_ns; /* When `name` was read. */
    struct thread_clock clock;
    struct calibration calibration;
    uintptr_t altstack_start, altstack_bytes;

    /* Written by the thread itself, or by its vfork child, with no lock. */
    uintptr_t vfork_stack;
    uint64_t vfork_child_gone_ns;
    bool is_saved_for_fork; /* The encoder's track is up to date, and a child may copy it. */

    struct ring ring;
    struct sampling sampling;
    struct run_delay run_delay;

    /* Written by the drain. A forked child also fills in its track, before its first chunk. */
    struct encoding encoding;
    struct recent_copy recent;
};

/* NULL until the thread's first event. In a child process it may still be the parent's. */
extern THREAD_LOCAL struct thread *own_thread;

/* How many chunks the thread must have sealed before the drain makes a block of them. */
uint32_t thread_chunks_worth_saving(const struct thread *thread);

/* With the thread's lock held: */

/* Moves the ring's position up to the hooks' cursor. Call it before adding to the ring. */
void thread_take_position(struct thread *thread);
/* How many slots of the open chunk the hooks have claimed, or 0 if none is open. */
uint32_t thread_claimed_slots(const struct thread *thread);
/* Sets the hooks' cursor to the ring's position. Call it after adding to the ring. */
void thread_give_position(struct thread *thread);
/* Opens a chunk from the pool, and writes its header and first notes. */
void thread_begin_chunk(struct thread *thread, uint32_t number);
/* Opens a new chunk unless `slots` slots are free, and waits for the drain if it must. Returns
 * false if recording has stopped. */
bool thread_make_room(struct thread *thread, uint32_t slots);
/* Adds a reading of the clocks as notes, which may use the chunk's spare slots. */
void thread_put_reading(struct thread *thread, const struct reading *reading);
void thread_note_signal_stack(struct thread *thread, const stack_t *stack);
/* Notes the time up to now, and seals the open chunk. The thread or the drain calls it from outside
 * the slow path. */
void thread_close_chunk(struct thread *thread);
