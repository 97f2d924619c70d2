/* What the files of the walker share. */
#pragma once

#include "trace/block.h"
#include "trace/walk.h"

/* What a stretch of blocks adds to the summary. */
struct stretch_sums {
    int64_t overhead_ns, hooks_ns, runnable_ns;
    struct duration traced;               /* Charged to some call. */
    double steps, cost_ps, cost_error_ps; /* The last two are weighted by steps. */
    bool is_unfinished;                   /* The record of the thread ends inside a call. */
};

static inline void stretch_sums_add(struct stretch_sums *sums, const struct stretch_sums *more)
{
    sums->overhead_ns += more->overhead_ns;
    sums->hooks_ns += more->hooks_ns;
    sums->runnable_ns += more->runnable_ns;
    duration_add(&sums->traced, more->traced);
    sums->is_unfinished |= more->is_unfinished;
    sums->steps += more->steps;
    sums->cost_ps += more->cost_ps;
    sums->cost_error_ps += more->cost_error_ps;
}

struct walk_rare {
    const struct visitor *visitor;
    struct block_reader *reader; /* Only while a block is walked. */
    GArray *origins;
    struct walk_origin *by_function; /* Function 0 until it is first met. */
    uint32_t function_count;

    guint next_block, end_block;
    struct span range;
    bool is_open;        /* A stretch has begun and not ended. */
    bool is_early;       /* Its range has not begun, so no call is shown yet. */
    bool is_late;        /* Its range has ended. */
    bool stack_is_known; /* No frame was lost with a damaged block. */
    bool is_damaged;     /* The steps of this block make no sense. */
    int64_t block_end_ns;
    double event_rate;     /* Of this block, per nanosecond. */
    uint32_t hook_cost_ps; /* In this block, even if it is left in. */

    int64_t shown_since_ns, paused_ns;
    struct duration clock_when_shown, clock_at_block;
    struct stretch_sums sums;
};

/* walk.c */
void walk_start_blocks(struct walk *walk, const struct thread *thread, guint first, guint end);
/* The part of the query's range that the thread's blocks cover, and which blocks those are. */
struct span walk_find_blocks(const struct query *query, const struct thread *thread, guint *first,
                             guint *end);
/* Opens a frame that may be one too many for the stack. */
void walk_push_any(struct walk *walk, struct walk_origin origin, uint32_t flags);
void walk_pop_frames(struct walk *walk, uint64_t count, uint32_t how);
/* The range begins: shows the calls that are open. */
void walk_begin_showing(struct walk *walk);
