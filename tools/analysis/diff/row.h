/* The terms of a comparison: its sides, metrics and verdicts, and the row that holds them. */
#pragma once

#include "analysis/profile.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDES };

/* What is compared, as a set of bits. With none set, it is self wall time summed over a run. */
enum metric {
    METRIC_TOTAL = 1 << 0,
    METRIC_CPU = 1 << 1,
    /* At most one of these: */
    METRIC_PER_CALL = 1 << 2,
    METRIC_SHARE = 1 << 3,
    METRIC_CALLS = METRIC_PER_CALL | METRIC_SHARE, /* Call counts. Used with no other bit. */
    /* A part of the wait. Used with no other bit than METRIC_TOTAL. */
    METRIC_BLOCKED = 1 << 4,
    METRIC_RUNNABLE = 1 << 5,
    METRIC_WAIT_SPLIT = METRIC_BLOCKED | METRIC_RUNNABLE,
};

static inline int metric_form(int metric)
{
    return metric & (METRIC_PER_CALL | METRIC_SHARE);
}

/* Picks the time that `metric` is made from: self or total, and all or a part. */
static inline struct duration metric_time(int metric, struct duration self, struct duration total)
{
    struct duration time = metric & METRIC_TOTAL ? total : self;

    if (metric & METRIC_CPU)
        return duration_cpu(time);
    if (metric & METRIC_WAIT_SPLIT)
        return metric & METRIC_BLOCKED ? duration_blocked(time) : duration_runnable(time);
    return time;
}

/* The denominator of a share metric, in nanoseconds. */
static inline double metric_share_base(int metric, const struct walk_summary *summary)
{
    return (double)MAX(metric & METRIC_CPU ? summary->cpu_ns : summary->share_base_ns, 1);
}

enum verdict {
    VERDICT_UNTESTED,
    VERDICT_SAME,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_NEW,
    VERDICT_REMOVED,
};

/* Why a change of more than the minimum effect is not proven. */
enum doubt {
    DOUBT_NONE,
    DOUBT_NOISE, /* The difference between the sides could be chance. */
    DOUBT_DRIFT, /* The runs did not take turns, and the machine may have caused it. */
    DOUBT_HOOKS, /* It is within the error of the correction for the hooks. */
    DOUBT_SPARE, /* It is more waiting, which makes neither the total nor the run longer. */
};

extern const char *const doubt_names[]; /* NULL for DOUBT_NONE. */

/* Each is NULL-terminated, and indexed by its enum. */
extern const char *const side_names[];
extern const char *const verdict_names[];

/* The choices of --metric, NULL-terminated, and the metric at each index. */
extern const char *const metric_names[];
int metric_of_choice(int index);
const char *metric_name(int metric);

struct diff_options {
    int metric;        /* enum metric */
    double min_effect; /* A smaller change, as a fraction, is no change. */
    double min_share;  /* Rows below this share of the time on both sides are not tested. */
    double max_drift;  /* How far the machine's speed may differ between batches, or NAN. */
};

#define DIFF_OPTIONS_DEFAULT                                                                       \
    {                                                                                              \
        .min_effect = 0.05, .min_share = 0.01, .max_drift = __builtin_nan("")                      \
    }

/* One side of a comparison. */
struct diff_trace {
    struct trace *trace;
    struct walk_summary summary; /* Times are medians over the runs; `runs` counts them. */
    GPtrArray *runs;             /* The runs that have events which the query selects. */
    struct query query; /* The diff's query, which may also hide functions and ignore samples. */
};

/* A function or a path, on one side. All zero where it is absent. */
struct diff_side {
    const struct function *function; /* Of this side's trace. NULL where it is absent. */
    struct profile_sums sums;
    double value; /* The metric: nanoseconds, a fraction or calls. */
    /* The waiting of idle threads that is in neither `sums` nor `value`: see idle.h. */
    struct duration left_out_self, left_out_total;
};

/* The sums as `report` gives them, with the waiting of idle threads. */
static inline struct profile_sums diff_side_all_sums(const struct diff_side *side)
{
    struct profile_sums sums = side->sums;

    duration_add(&sums.self, side->left_out_self);
    duration_add(&sums.total, side->left_out_total);
    sums.idle_self_ns += side->left_out_self.wait_ns;
    sums.idle_total_ns += side->left_out_total.wait_ns;
    return sums;
}

static inline bool diff_side_leaves_out(const struct diff_side *side, int metric)
{
    return metric_time(metric, side->left_out_self, side->left_out_total).wall_ns > 0;
}

struct diff_row {
    struct diff_side sides[SIDES];
    enum verdict verdict;
    enum doubt doubt;
    double share;   /* Of the program, on the side where that is larger. Idle threads have none. */
    bool matters;   /* Large enough to be tested. With enough runs, the others are all "same". */
    bool is_by_cpu; /* CPU time stood in for wall time, because the machine was busy. */
    bool has_namesake;  /* Another function's row has the same name. */
    bool is_counted;    /* Its times are estimates, and are also in its callers' rows. */
    bool may_be_missed; /* A side may lack it only because no sample fell in it. */
    /* NAN unless it was tested: */
    double p_value;           /* Corrected for the number of tests: see correct_p_values(). */
    double effect, low, high; /* The change as a fraction, and its 95% interval. */
    double cautious_effect;   /* A high estimate of the change, for the gate. See sampled_rows.h. */
};

static inline double diff_change(const struct diff_row *row)
{
    return row->sides[SIDE_AFTER].value - row->sides[SIDE_BEFORE].value;
}

static inline bool diff_is_finding(const struct diff_row *row)
{
    return row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER;
}

/* The side to take a row's name from. */
static inline enum side diff_named_side(const struct diff_row *row)
{
    return row->sides[SIDE_AFTER].function ? SIDE_AFTER : SIDE_BEFORE;
}

static inline bool diff_has_both_sides(const struct diff_row *row)
{
    return row->sides[SIDE_BEFORE].function && row->sides[SIDE_AFTER].function;
}

/* Whether only samples have seen it, on either side. */
static inline bool diff_lacks_calls(const struct diff_row *row)
{
    return (row->sides[SIDE_BEFORE].sums.seen | row->sides[SIDE_AFTER].sums.seen) ==
           SEEN_IN_SAMPLES;
}

static inline bool diff_has_inexact_calls(const struct diff_row *row)
{
    return row->sides[SIDE_BEFORE].sums.has_inexact_calls ||
           row->sides[SIDE_AFTER].sums.has_inexact_calls;
}

static inline bool diff_has_exact_calls(const struct diff_row *row)
{
    return !diff_lacks_calls(row) && !diff_has_inexact_calls(row);
}

/* Whether samples gave the row its time in most runs of a side. */
static inline bool diff_is_sampled(const struct diff_row *row, int metric)
{
    const struct profile_sums *old = &row->sides[SIDE_BEFORE].sums,
                              *new = &row->sides[SIDE_AFTER].sums;

    return duration_is_sampled(metric_time(metric, old->self, old->total)) ||
           duration_is_sampled(metric_time(metric, new->self, new->total));
}

/* Whether views mark its figures as coming from samples. */
static inline bool diff_shows_samples(const struct diff_row *row, int metric)
{
    return diff_lacks_calls(row) || diff_is_sampled(row, metric);
}

/* False for a sum of rows, and for a function that the query hides. */
static inline bool diff_has_function(const struct diff_row *row)
{
    return row->sides[SIDE_BEFORE].function || row->sides[SIDE_AFTER].function;
}
