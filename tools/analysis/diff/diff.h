/* Two traces side by side: what changed, and whether it is more than noise.
 *
 * Each run is a sample, and every figure is for one run: the median of its side's. A run that
 * never called a function counts as 0. docs/comparing.md explains how verdicts are reached. */
#pragma once

#include "analysis/profile.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDES };

/* What is compared. 0 is self wall time, summed over a run. */
enum metric {
    METRIC_TOTAL = 1 << 0,
    METRIC_CPU = 1 << 1,
    /* At most one of these: */
    METRIC_PER_CALL = 1 << 2,
    METRIC_SHARE = 1 << 3,
    METRIC_CALLS = METRIC_PER_CALL | METRIC_SHARE, /* No time at all; it takes no other bit. */
};

static inline int metric_form(int metric)
{
    return metric & (METRIC_PER_CALL | METRIC_SHARE);
}

/* The time that `metric` is made from. Waiting is no part of a CPU metric's. */
static inline struct duration metric_time(int metric, struct duration self, struct duration total)
{
    struct duration time = metric & METRIC_TOTAL ? total : self;

    return metric & METRIC_CPU ? duration_cpu(time) : time;
}

/* What a share is of, in nanoseconds. */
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
    DOUBT_NOISE, /* The test does not show it. */
    DOUBT_DRIFT, /* The runs did not take turns, and the machine may have caused it. */
    DOUBT_HOOKS, /* It is within the error of the correction for the hooks. */
};

extern const char *const doubt_names[]; /* NULL for DOUBT_NONE. */

/* Each is NULL-terminated, and indexed by its enum. */
extern const char *const side_names[];
extern const char *const metric_names[];
extern const char *const verdict_names[];

struct diff_options {
    int metric;        /* enum metric */
    double min_effect; /* A smaller change, as a fraction, is no change. */
    double min_share;  /* What takes less of the time on both sides is not tested. */
    double max_drift;  /* How far the machine's speed may differ between batches, or NAN. */
};

#define DIFF_OPTIONS_DEFAULT                                                                       \
    {                                                                                              \
        .min_effect = 0.05, .min_share = 0.01, .max_drift = __builtin_nan("")                      \
    }

/* A function or a path, on one side. All zero where it is absent. */
struct diff_side {
    const struct function *function; /* Of this side's trace. NULL where it is absent. */
    struct profile_sums sums;
    double value; /* The metric: nanoseconds, a fraction or calls. */
};

struct diff_row {
    struct diff_side sides[SIDES];
    enum verdict verdict;
    enum doubt doubt;
    double share;   /* Of the program, on the side where that is larger. Idle threads have none. */
    bool matters;   /* Large enough to be tested. With enough runs, the others are all "same". */
    bool is_by_cpu; /* Its change in wall time was measured by its CPU time. */
    bool has_namesake; /* Another function's row has the same name. */
    /* NAN unless it was tested: */
    double p_value;           /* Corrected for the number of tests. */
    double effect, low, high; /* The change as a fraction, and its 95% interval. */
    double cautious_effect;   /* What it may well be, if noise or the machine made it look small. */
};

struct diff_trace {
    struct trace *trace;
    struct walk_summary summary; /* Times are of the median run; `runs` is how many there are. */
    GPtrArray *runs;             /* Those that count: they have events that the query selects. */
};

typedef struct diff {
    struct diff_trace sides[SIDES];
    struct diff_options options; /* The metric is METRIC_CALLS if a trace has no times. */
    GArray *rows;                /* struct diff_row, by falling absolute change in the metric */
    guint runs_needed;           /* On each side, for a test. */
    bool is_tested;

    /* Rows without a function, which sum self time. They catch what no one function shows. */
    struct diff_row whole; /* Every row, without the waiting of idle threads. */
    struct diff_row
        replaced; /* New and removed functions, and those that they may have relieved. */

    bool took_turns;    /* Or else each side was recorded in a batch. See drift.h. */
    double drift;       /* The change in the cost of a hook, as a fraction. */
    double drift_limit; /* Up to this, a change may be the machine's. */

    struct diff_private *private;
} Diff;

/* The traces and the query must outlive it. */
struct diff *diff_create(struct trace *before, struct trace *after, const struct query *query,
                         const struct diff_options *options);
void diff_destroy(struct diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

static inline double diff_change(const struct diff_row *row)
{
    return row->sides[SIDE_AFTER].value - row->sides[SIDE_BEFORE].value;
}

static inline bool diff_is_finding(const struct diff_row *row)
{
    return row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER;
}

static inline bool diff_has_cpu_time(const struct diff *diff)
{
    return trace_has_cpu_time(diff->sides[SIDE_BEFORE].trace) &&
           trace_has_cpu_time(diff->sides[SIDE_AFTER].trace);
}

/* The side to take a row's name from. */
static inline enum side diff_named_side(const struct diff_row *row)
{
    return row->sides[SIDE_AFTER].function ? SIDE_AFTER : SIDE_BEFORE;
}

/* "(all)" for a row without a function. */
const char *diff_row_name(const struct diff *diff, const struct diff_row *row);
/* The change in a row's time, split in two ways. Each way adds up to it. */
struct diff_causes {
    double calls_ns, per_call_ns; /* More calls at the old price, and the new price of them all. */
    double cpu_ns, wait_ns;
};

struct diff_causes diff_find_causes(const struct diff *diff, const struct diff_row *row);

/* NULL if no function is new. */
const struct diff_row *diff_largest_new_row(const struct diff *diff);

struct diff_node {
    struct diff_row row; /* Of its sums, only calls and times are filled. */
    uint32_t parent;
    uint32_t end;   /* Just past its last descendant. */
    uint32_t depth; /* 0 in the root. */
    /* Its self time and that of its descendants. Unlike totals, these add up: see call_tree.h. */
    struct duration branch[SIDES];
};

/* Every call path of either side, with recursion folded. Like a call_tree it is in preorder, node 0
 * is the root, and CALL_TREE_EACH_CHILD works on it. The sibling with the largest change anywhere
 * in its branch comes first. */
typedef struct diff_tree {
    const struct diff *diff;
    struct diff_node *nodes;
    uint32_t count;
    guint runs_needed;
    bool is_tested;
} DiffTree;

/* Walks both traces again. `diff` must outlive the tree. */
struct diff_tree *diff_tree_create(const struct diff *diff);
void diff_tree_destroy(struct diff_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffTree, diff_tree_destroy)
