/* The slow path does all that the hooks leave out: it sets a new thread up, reads the CPU clock,
 * opens chunks and waits for the drain.
 *
 * Between slow_path_enter() and slow_path_leave(), the thread has signals blocked and holds its own
 * lock, and its time counts as the tracer's, not the program's. Entering notes the time up to which
 * the program ran. Leaving notes an anchor, which ties the counter to the wall clock at the moment
 * when the program goes on. */
#pragma once

#include "record/event.h"
#include "thread/thread.h"

struct slow_path {
    struct thread *thread;
    uint64_t signals;     /* The mask to restore. */
    uint64_t since_ns;    /* When the program stopped running. */
    uint32_t alerts;      /* threads_alert_count() on entry. */
    uint32_t first_chunk; /* How many chunks the ring had sealed on entry. */
    /* The time of unblocking signals is to count as the tracer's too. Set it after entering, if the
     * path is taken at every call. */
    bool times_unblocking;
};

/* A program may recover from a stack overflow, but not while signals are blocked. So read as deep
 * as the slow path will go, to take any fault before blocking them. A read, unlike a write, cannot
 * harm what lies beyond the stack. */
void slow_path_touch_stack(void);
/* `counter` is when the program stopped running, or 0 for now. Returns false, with nothing held, if
 * there is no recording. */
bool slow_path_enter(struct slow_path *path, uint64_t counter);
/* Adds a note that is not timed. */
void slow_path_put(struct slow_path *path, enum dwell_note note, uint64_t value, uint64_t when);
/* Call it before putting an address of code. slow_path_leave() does so for its event. */
void slow_path_note_epoch(struct slow_path *path);
/* Leaves the slow path, and records `event` unless it is NULL. */
void slow_path_leave(struct slow_path *path, const struct event *event);

/* Runs `work` with signals blocked and no lock held, and counts its time as the tracer's. */
void slow_path_run_as_overhead(void (*work)(void *data), void *data);

/* Has each thread call `start` on its slow path, until that says that it has started. */
void slow_path_set_sampler(void (*start)(struct thread *thread));
/* For attach_start(): a thread calls it as it ends, with its struct thread. */
void slow_path_end_thread(void *data);
/* The parent's handlers for fork(). The first lets the drain catch up with this thread, so that the
 * child can copy its open frames from the encoder's track. */
void slow_path_before_fork(void);
void slow_path_after_fork(void);
