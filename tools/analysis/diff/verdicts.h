/* Decides which rows have changed. Each candidate row goes through these steps:
 *
 * 1. Measure the change, its confidence interval and its p-value over the runs. On a busy machine,
 * CPU time may stand in for wall time.
 * 2. Correct the p-value for the number of candidates.
 * 3. A change within the minimum effect is "same".
 * 4. A larger change is "slower" or "faster", unless a reason in enum doubt applies. Then it is
 * "same", and the row records the doubt.
 *
 * Drift and the hooks' error only cast doubt. They are never subtracted from a measured change. */
#pragma once

#include "analysis/diff/drift.h"

struct candidate {
    struct diff_row *row; /* With its sides filled in. */
    uint32_t number;      /* The row's number in the table. */
    int metric;
    double error; /* Of the correction for the hooks, in the metric's unit. */
};

/* What all rows of one comparison are tested with. */
struct test_context {
    const struct run_table *table;
    const struct drift *drift;
    double min_effect;
    bool has_cpu_time;
};

/* Tests an array of struct candidate together, and sets `runs_needed` to the number of runs that
 * each side should have for so many tests. With too few runs it returns false, and changes no
 * row. */
bool verdicts_reach(const struct test_context *context, const GArray *candidates,
                    guint *runs_needed);

/* Marks a row as new or removed if only one side has it, and clears its test results. `matters`
 * must be set. Returns whether the row needs a test. */
bool verdict_presume(struct diff_row *row);
/* Marks a row that was too small to test as "same". Call it only if there were enough runs. */
void verdict_close(struct diff_row *row);
