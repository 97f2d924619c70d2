/* Decides which rows have changed by more than noise.
 *
 * CPU time and waiting are tested apart, since they have different noise: a preempted run says
 * nothing against a change in CPU time. A part has changed if its corrected p-value is small, and
 * its shift is more than the runs' own scatter and the machine's drift explain. A row has changed
 * if those shifts together exceed the minimum effect and the error of the hooks' correction. */
#pragma once

#include "analysis/diff/drift.h"

struct candidate {
    struct diff_row *row; /* With its sides filled in. */
    uint32_t number;      /* In the samples. */
    int metric;
    double error; /* Of the correction for the hooks, in the metric's unit. */
};

struct court {
    const struct samples *samples;
    struct drift drift;
    double min_effect;
};

/* Judges the struct candidate together, and gives the runs a side that this needs. With too few it
 * returns false, and changes no row. */
bool verdicts_reach(const struct court *court, const GArray *candidates, guint *runs_needed);

/* Sets what a row is without a test. `least` is the smallest time, or count of calls, that matters.
 * Returns whether it is a candidate. */
bool verdict_presume(struct diff_row *row, int metric, const double least[SIDES]);
/* Once there were enough runs, a row that is too small for a test is "same". */
void verdict_close(struct diff_row *row);
