/* Compares two traces function by function: what changed, and whether it is more than noise.
 *
 * Each run is one observation, and every figure is the median over the runs of its side. A run that
 * never called a function counts as 0. The steps are:
 *
 *   run_table.h     profile every run of both traces
 *   sampled_rows.h  read them again without their samples, if those are too few
 *   pairing.h       match the functions of one trace with those of the other
 *   counted_rows.h  give the time of counted functions to their callers in every run
 *   drift.h         estimate how much the machine's speed differed between the sides
 *   idle.h          leave out the waiting of idle threads
 *   row_sum.h       add a row for the whole program, and one for the code that was replaced
 *   tester.h        choose the rows that are large enough to test
 *   verdicts.h      test them, with the tools of statistics.h
 *   gate.h          turn the verdicts into a pass or a failure for CI
 *
 * docs/comparing.md describes the rules for users. */
#pragma once

#include "analysis/diff/pairing.h"
#include "analysis/diff/sampled_rows.h"
#include "analysis/diff/tester.h"

typedef struct diff {
    struct diff_trace sides[SIDES];
    struct diff_options options; /* The metric is METRIC_CALLS if a trace has no times. */
    GArray *rows;                /* struct diff_row, by falling absolute change in the metric */
    guint runs_needed;           /* How many runs each side needs for a test. */
    bool is_tested, has_counted_rows;
    bool is_divided;      /* Samples divide the times of every run. */
    bool ignores_samples; /* Some runs have samples, but they do not suffice. */
    struct sample_lack sample_lack;
    struct undersampled undersampled;

    /* Sums of the self time of many rows. They show changes that no single function does. */
    struct diff_row whole; /* Every row, without the waiting of idle threads. */
    /* New and removed functions, and the faster ones from which code may have moved. */
    struct diff_row replaced;

    bool took_turns;    /* False if each side was recorded in a batch. See drift.h. */
    double drift;       /* The change in the cost of a hook, as a fraction. */
    double drift_limit; /* A change up to this fraction may be the machine's. */

    /* For diff_tree.c, which pairs and tests paths in the same way. */
    const struct query *query;
    struct pairing *pairing;
    struct tester tester;
} Diff;

/* The traces and the query must outlive the diff. */
struct diff *diff_create(struct trace *before, struct trace *after, const struct query *query,
                         const struct diff_options *options);
void diff_destroy(struct diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

static inline bool diff_has_cpu_time(const struct diff *diff)
{
    return trace_has_cpu_time(diff->sides[SIDE_BEFORE].trace) &&
           trace_has_cpu_time(diff->sides[SIDE_AFTER].trace);
}

/* "(all)" for a row without a function. */
const char *diff_row_name(const struct diff *diff, const struct diff_row *row);
/* The change in a row's time, split in two ways. Each way adds up to it. */
struct diff_causes {
    double calls_ns, per_call_ns; /* From the number of calls, and from the time per call. */
    double cpu_ns, wait_ns;
};

struct diff_causes diff_find_causes(const struct diff *diff, const struct diff_row *row);

/* For qsort_r(): by falling absolute change in the metric, and then by name. */
int diff_compare_rows(const void *a, const void *b, void *diff);

/* NULL if no function is new. */
const struct diff_row *diff_largest_new_row(const struct diff *diff);
