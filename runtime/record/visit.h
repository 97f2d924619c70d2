/* The slow path. During a visit the thread has signals blocked and holds its ring's lock, and its
 * time is the tracer's, not the program's. */
#pragma once

#include "record/ring.h"

struct visit {
    struct ring *ring;
    uint64_t signals;
    uint64_t since_ns;
    uint32_t alerts;
    uint32_t first_chunk;
};

/* `counter` is when the program stopped running, or 0 for now. Returns false, with nothing held, if
 * there is no recording. */
bool visit_begin(struct visit *visit, uint64_t counter);
/* Adds a note that is not timed. */
void visit_put(struct visit *visit, enum dwell_note note, uint64_t value, uint64_t when);
/* Ends the visit with `event`, which may be NULL. */
void visit_end(struct visit *visit, const struct event *event);

/* Runs `work` with signals blocked and no lock held, and keeps its time out of the program's. */
void visit_aside(void (*work)(void *data), void *data);

/* The calling thread's ring in this process, or NULL. */
struct ring *visit_current_ring(void);
/* Makes one if need be. Signals must be blocked. */
struct ring *visit_adopt_ring(void);

void visits_start(void);
/* Before a fork, and after it in the parent. */
void visit_save_for_fork(void);
void visit_resume_after_fork(void);
