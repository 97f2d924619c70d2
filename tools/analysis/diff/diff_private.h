/* What diff.c keeps for diff_tree.c. */
#pragma once

#include "analysis/diff/pairing.h"
#include "analysis/diff/verdicts.h"

struct diff_private {
    const struct query *query;
    struct pairing pairing;
    struct samples samples; /* By pair number. */
    struct drift drift;
    /* What a row's share is of: the metric's time or count, and CPU time. */
    double all[SIDES], all_cpu_ns[SIDES];
};

struct test_context diff_test_context(const struct diff *diff, const struct samples *samples);
/* Sets what the row is without a test, and adds it to the struct candidate if it needs one. */
void diff_nominate(const struct diff *diff, GArray *candidates, struct diff_row *row,
                   uint32_t number, int metric);
/* By falling absolute change in the metric, and then by name. */
int diff_compare_rows(const void *a, const void *b, void *diff);
