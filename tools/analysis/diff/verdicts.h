/* Decides which rows have changed.
 *
 * Each row gets one measured change and one test. It is slower or faster if the change exceeds the
 * minimum effect, and nothing casts doubt on it: see enum doubt. Nothing is ever taken out of a
 * measurement. docs/comparing.md gives the rules in full. */
#pragma once

#include "analysis/diff/drift.h"

struct candidate {
    struct diff_row *row; /* With its sides filled in. */
    uint32_t number;      /* In the samples. */
    int metric;
    double error; /* Of the correction for the hooks, in the metric's unit. */
};

/* What all rows of one comparison are tested with. */
struct test_context {
    const struct samples *samples;
    const struct drift *drift;
    double min_effect;
    bool has_cpu_time;
};

/* Judges the struct candidate together, and gives the runs a side that this needs. With too few it
 * returns false, and changes no row. */
bool verdicts_reach(const struct test_context *context, const GArray *candidates,
                    guint *runs_needed);

/* Sets what a row is without a test, once `matters` is set. Returns whether it is a candidate. */
bool verdict_presume(struct diff_row *row);
/* Once there were enough runs, a row that is too small for a test is "same". */
void verdict_close(struct diff_row *row);
