/* What diff.c keeps for diff_tree.c. */
#pragma once

#include "analysis/diff/pairing.h"
#include "analysis/diff/verdicts.h"

struct diff_private {
    const struct query *query;
    struct pairing pairing;
    struct samples samples; /* By pair number. */
    struct drift drift;
    double least[SIDES]; /* The smallest time, or count of calls, that matters. */
};

/* Adds a row that verdict_presume() chose to the struct candidate. */
void diff_nominate(const struct diff *diff, GArray *candidates, struct diff_row *row,
                   uint32_t number, int metric);
/* By falling absolute change in the metric, and then by name. */
int diff_compare_rows(const void *a, const void *b, void *diff);
