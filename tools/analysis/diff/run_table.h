/* The data of the tests: the calls and times of each row in each run of both traces.
 *
 * The user of a table chooses what its row numbers stand for, such as functions or call paths. */
#pragma once

#include "analysis/diff/row.h"
#include "analysis/diff/statistics.h"

struct figures {
    uint64_t calls;
    struct duration self, total;
    int64_t idle_self_ns, idle_total_ns; /* These and the rest are as in struct profile_sums. */
    uint8_t seen;
    bool has_inexact_calls;
};

static inline struct figures figures_of(const struct profile_sums *sums)
{
    return (struct figures){sums->calls,
                            sums->self,
                            sums->total,
                            sums->idle_self_ns,
                            sums->idle_total_ns,
                            sums->seen,
                            sums->has_inexact_calls};
}

struct run_figures {
    GArray *rows; /* struct figures, by row. Rows past its end are zero. */
    struct walk_summary summary;
    struct span realtime; /* In nanoseconds since 1970. Runs are in order of start. */
};

typedef struct run_table {
    GArray *runs[SIDES]; /* struct run_figures */
} RunTable;

void run_table_init(struct run_table *table);
void run_table_clear(struct run_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunTable, run_table_clear)

struct run_figures *run_table_add_run(struct run_table *table, enum side side,
                                      struct walk_summary summary);
void run_figures_add(struct run_figures *run, uint32_t row, struct figures more);
struct figures run_figures_get(const struct run_figures *run, uint32_t row);

/* The standard deviation that the number of samples gives to a row's time, as a fraction of it. */
double run_figures_sampling_error(const struct run_figures *run, uint32_t row, int metric);

static inline struct run_figures *run_table_run(const struct run_table *table, enum side side,
                                                guint index)
{
    return &g_array_index(table->runs[side], struct run_figures, index);
}

/* The metric in each run, newly allocated. NAN for a time per call where there was no call. */
double *run_table_values(const struct run_table *table, enum side side, uint32_t row, int metric);
double run_table_median(const struct run_table *table, enum side side, uint32_t row, int metric);
/* Sets the calls, times, errors and value of both sides to their medians. */
void run_table_summarise(const struct run_table *table, uint32_t row, int metric,
                         struct diff_side *sides);
/* Sets each time, cost and number of samples in `summary` to its median over the side's runs. */
void run_table_median_summary(const struct run_table *table, enum side side,
                              struct walk_summary *summary);
