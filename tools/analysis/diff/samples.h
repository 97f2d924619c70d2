/* The data of the tests: the calls and times of each row in each run of both traces.
 *
 * The user of a table chooses what its row numbers stand for, such as functions or call paths. */
#pragma once

#include "analysis/diff/row.h"
#include "analysis/diff/statistics.h"

struct sample {
    uint64_t calls;
    struct duration self, total;
    int64_t idle_self_ns, idle_total_ns; /* As in struct profile_sums. */
};

static inline struct sample sample_of(const struct profile_sums *sums)
{
    return (struct sample){sums->calls, sums->self, sums->total, sums->idle_self_ns,
                           sums->idle_total_ns};
}

struct sampled_run {
    GArray *samples; /* struct sample, by row. Rows past its end are zero. */
    struct walk_summary summary;
    struct span realtime; /* In nanoseconds since 1970. Runs are in order of start. */
};

typedef struct samples {
    GArray *runs[SIDES]; /* struct sampled_run */
} Samples;

void samples_init(struct samples *samples);
void samples_clear(struct samples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, samples_clear)

struct sampled_run *samples_add_run(struct samples *samples, enum side side,
                                    struct walk_summary summary);
void sampled_run_add(struct sampled_run *run, uint32_t row, struct sample more);
struct sample sampled_run_get(const struct sampled_run *run, uint32_t row);

static inline struct sampled_run *samples_run(const struct samples *samples, enum side side,
                                              guint index)
{
    return &g_array_index(samples->runs[side], struct sampled_run, index);
}

/* The metric in each run, newly allocated. NAN for a time per call where there was no call. */
double *samples_values(const struct samples *samples, enum side side, uint32_t row, int metric);
double samples_median(const struct samples *samples, enum side side, uint32_t row, int metric);
/* Sets the calls, times, errors and value of both sides to their medians. */
void samples_summarise(const struct samples *samples, uint32_t row, int metric,
                       struct diff_side *sides);
/* Sets each time and cost in `summary` to its median over the side's runs. */
void samples_median_summary(const struct samples *samples, enum side side,
                            struct walk_summary *summary);
