/* Chooses the rows that are large enough to test, and hands them to verdicts.h.
 *
 * Every further test makes it harder for the others to reach significance (see correct_p_values()),
 * so rows too small to matter are not tested. */
#pragma once

#include "analysis/diff/verdicts.h"

struct tester {
    struct diff_options options;
    const struct diff_trace *sides;
    bool has_cpu_time, has_counted_calls;
    struct drift drift;
    /* The denominators of a row's share: the whole program in the metric, and its CPU time. */
    double all[SIDES], all_cpu_ns[SIDES];
};

/* `whole` is the sum of all rows. Call this before nominating any row. */
void tester_set_share_bases(struct tester *tester, const struct diff_row *whole);
/* Fills in what is known of `row` without a test. If the row needs a test, appends a struct
 * candidate to `candidates`. `number` is the row's number in the table. */
void tester_nominate(const struct tester *tester, GArray *candidates, struct diff_row *row,
                     uint32_t number, int metric);
/* See verdicts_reach(). */
bool tester_run(const struct tester *tester, const struct run_table *table,
                const GArray *candidates, guint *runs_needed);
