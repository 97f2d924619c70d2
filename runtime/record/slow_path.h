/* The slow path. During a visit the thread has signals blocked and holds its ring's lock, and its
 * time is the tracer's, not the program's. */
#pragma once

#include "record/event.h"
#include "thread/thread.h"

struct slow_path {
    struct thread *thread;
    uint64_t signals;
    uint64_t since_ns;
    uint32_t alerts;
    uint32_t first_chunk;
};

/* `counter` is when the program stopped running, or 0 for now. Returns false, with nothing held, if
 * there is no recording. */
bool slow_path_enter(struct slow_path *path, uint64_t counter);
/* Adds a note that is not timed. */
void slow_path_put(struct slow_path *path, enum dwell_note note, uint64_t value, uint64_t when);
/* Ends the visit with `event`, which may be NULL. */
void slow_path_leave(struct slow_path *path, const struct event *event);

/* Runs `work` with signals blocked and no lock held, and keeps its time out of the program's. */
void slow_path_run_as_overhead(void (*work)(void *data), void *data);

/* The calling thread's state, which is made if need be. Signals must be blocked. */
struct thread *slow_path_attach_thread(void);

void slow_path_start(void);
/* Before a fork, and after it in the parent. */
void slow_path_before_fork(void);
void slow_path_after_fork(void);
