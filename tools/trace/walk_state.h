/* The state of a walk that its inner loop does not touch, and that visitors never see.
 *
 * A walk takes each block range through these states:
 *
 *     closed   The stack is empty. walk_open_blocks() rebuilds it for the first block, giving:
 *     hidden   The time is before the query's range. Calls are followed, but the visitor sees
 *              none. On reaching the range, walk_begin_showing() enters the open calls, giving:
 *     shown    The visitor sees the calls.
 *
 * walk_close_blocks() returns from either state to closed. It is called after the last block, at
 * the end of the query's range, and where a block is missing or damaged. */
#pragma once

#include "trace/block.h"
#include "trace/visitor.h"

enum walk_phase { WALK_CLOSED, WALK_HIDDEN, WALK_SHOWN };

/* What the calls that are CALL_UNDER add to the summary. */
struct under_sums {
    struct duration traced;
    int64_t idle_ns, overhead_ns, runnable_ns;
    int64_t hooks_ps, counting_ps;
    uint64_t samples;
    double sampled_ns;
};

static inline void under_sums_add(struct under_sums *sums, const struct under_sums *more)
{
    duration_add(&sums->traced, more->traced);
    sums->idle_ns += more->idle_ns;
    sums->overhead_ns += more->overhead_ns;
    sums->runnable_ns += more->runnable_ns;
    sums->hooks_ps += more->hooks_ps;
    sums->counting_ps += more->counting_ps;
    sums->samples += more->samples;
    sums->sampled_ns += more->sampled_ns;
}

/* What the walked blocks add to the summary. */
struct walk_sums {
    int64_t overhead_ns, hooks_ns, runnable_ns, unsplit_ns;
    struct duration traced; /* Charged to some call, and not to the root. */
    int64_t counting_ps;
    double steps, cost_ps, cost_error_ps; /* The last two are weighted by steps. */
    bool is_unfinished;                   /* The recording of the thread ends inside a call. */
    struct under_sums under;
};

static inline void walk_sums_add(struct walk_sums *sums, const struct walk_sums *more)
{
    sums->overhead_ns += more->overhead_ns;
    sums->hooks_ns += more->hooks_ns;
    sums->runnable_ns += more->runnable_ns;
    sums->unsplit_ns += more->unsplit_ns;
    duration_add(&sums->traced, more->traced);
    sums->is_unfinished |= more->is_unfinished;
    sums->steps += more->steps;
    sums->cost_ps += more->cost_ps;
    sums->counting_ps += more->counting_ps;
    sums->cost_error_ps += more->cost_error_ps;
    under_sums_add(&sums->under, &more->under);
}

struct walk_cold {
    const struct visitor *visitor;
    struct block_reader *reader;     /* Only while a block is walked. */
    GArray *origins;                 /* The memory of walk->origins. */
    struct walk_origin *by_function; /* All zero for a function that was not met yet. */
    uint32_t function_count;         /* The length of the tables by function and by group. */

    guint next_block, end_block;
    struct span range; /* What the query selects of this thread. */
    enum walk_phase phase;
    bool is_past_range;  /* The walk has reached the end of `range`. */
    bool stack_is_known; /* No frame was lost with a damaged block. */

    /* Of the current block: */
    bool is_damaged;
    int64_t block_end_ns;
    struct duration clock_at_block;
    double event_rate;      /* Per nanosecond. */
    uint32_t hook_cost_ps;  /* Set even for a raw query, which leaves the cost in. */
    struct batch unchecked; /* The batch whose spot check is the next entry. No calls if none. */
    GArray *checked;        /* struct batch, for each open call that is a CALL_SPOT_CHECK. */
    GArray *check_ends;     /* int64_t by function: the CPU clock at its last spot check, or 0. */
    int64_t step_preempted_ns;  /* In waited(): the part of the wait that followed a preemption. */
    struct dwell_sample sample; /* The frames that have been read of the next. */
    /* While hidden: the latest sample of a wait, or NULL, and when it was taken. */
    struct dwell_sample *hidden_wait;
    int64_t hidden_wait_ns;

    /* For walk_values.h: */
    bool has_values; /* Some event of the current block may have one that the visitor wants. */
    GByteArray *arguments; /* Since the last event. */
    const struct recorded_variable *last_argument;
    GByteArray *return_value;
    GByteArray *open_arguments; /* Of open calls, each followed by a struct open_call. */

    /* Since walk_begin_showing(): */
    int64_t shown_since_ns, paused_ns;
    int64_t paused_before_match_ns; /* When the outermost call that is CALL_UNDER was entered. */
    struct duration clock_when_shown;

    struct walk_sums sums;
    GArray *counted_calls; /* uint64_t by function, over the whole walk. */
};

/* No step of the inner loop is this long. Longer ones are gaps, which take the slow path. */
enum { WALK_STEP_NS_MAX = DWELL_TICKS_UNTIMED * DWELL_TICK_NS };

/* Makes the inner loop stop before it can cross the next edge of the query's range, or enter a
 * spot check. */
static inline void walk_set_fast_limit(struct walk *walk)
{
    const struct walk_cold *cold = walk->cold;

    walk->fast_limit_ns =
        (cold->phase == WALK_HIDDEN ? cold->range.start_ns : cold->range.end_ns) - WALK_STEP_NS_MAX;
    if (cold->unchecked.calls > 0)
        walk->fast_limit_ns = INT64_MIN;
}
