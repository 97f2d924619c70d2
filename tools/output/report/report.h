/* What `dwell report` shows: the rows of a profile, in order. text.h and data.h write it. */
#pragma once

#include "analysis/calls/durations.h"
#include "analysis/ranks.h"
#include "output/cells.h"
#include "output/report/measures.h"

struct report {
    struct profile *profile;
    struct durations *durations; /* NULL without --percentiles. */
    struct ranks *ranks;         /* NULL without --by rank. */
    const struct query *query;
    enum profile_rows rows;
    enum measure sort;
    guint shown; /* How many rows to write. report_sort() sets it. */
    bool has_full_names, is_wide;
};

static inline const struct profile_row *report_row(const struct report *report, guint index)
{
    return &g_array_index(report->profile->rows, struct profile_row, index);
}

/* Sorts the profile's rows, and chooses the first `limit` to be shown, or with 0 all. */
void report_sort(struct report *report, guint limit);
/* Returns -1 if no call of the row was timed. */
int64_t report_percentile_ns(const struct report *report, const struct profile_row *row,
                             const struct percentile *percentile);
