/* The parts of `dwell report`. */
#pragma once

#include "analysis/calls/durations.h"
#include "analysis/profile.h"
#include "output/table.h"

/* The numbers of a row. Rows can be sorted by those up to MEASURE_NAME. */
enum measure {
    MEASURE_SELF,
    MEASURE_TOTAL,
    MEASURE_CPU,
    MEASURE_CPU_TOTAL,
    MEASURE_WAIT,
    MEASURE_USER,
    MEASURE_SYS,
    MEASURE_CALLS,
    MEASURE_MEAN,
    MEASURE_NAME,
};

enum { PERCENTILE_COUNT = 5 };

struct percentile {
    const char *key, *title;
    double fraction;
};

extern const char *const measure_names[];
extern const struct percentile percentiles[PERCENTILE_COUNT];

struct report {
    struct profile *profile;     /* Its rows are sorted. */
    struct durations *durations; /* NULL without --percentiles. */
    struct ranks *ranks;         /* NULL without --by rank. */
    const struct query *query;
    enum profile_rows rows;
    enum measure sort;
    guint shown; /* How many rows to write. */
    bool has_full_names, is_wide;
};

static inline const struct profile_row *report_row(const struct report *report, guint index)
{
    return &g_array_index(report->profile->rows, struct profile_row, index);
}

/* report_measures.c */
/* NULL if the trace has it. Otherwise, how it should have been recorded. */
const char *measure_needs(enum measure measure, const struct trace *trace);
/* The time that the measure is, or is worked out from. Zero for a count. */
struct duration measure_time(enum measure measure, const struct profile_sums *sums);
/* The part of measure_row() that is the waiting of idle threads. */
int64_t measure_idle_ns(enum measure measure, const struct profile_sums *sums);
int64_t measure_row(enum measure measure, const struct profile *profile,
                    const struct profile_row *row);
/* -1 if no call of the row was timed. */
int64_t report_percentile_ns(const struct report *report, const struct profile_row *row,
                             const struct percentile *percentile);

/* report_names.c: a name for each row shown, by which it can be told from the others. */
GPtrArray *report_name_rows(const struct report *report, bool *has_numbers);

/* report_table.c */
void report_write_heading(const struct report *report, struct table *table);
void report_write_for_people(const struct report *report, struct table *table, FILE *stream);
