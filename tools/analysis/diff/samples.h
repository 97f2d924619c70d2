/* What each run of two traces measured, for rows that are known by number. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/diff/statistics.h"

struct sample {
    uint64_t calls;
    struct duration self, total;
};

struct sampled_run {
    GArray *samples; /* struct sample, by row. Rows past its end are zero. */
    struct walk_summary summary;
    double pace; /* CPU time for the same work, relative to the usual on its side. See drift.h. */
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

/* The part of a row's time to look at. */
enum part {
    PART_AS_READ, /* What the metric names. */
    PART_ALL,     /* The same, with its CPU time divided by the run's pace. */
    PART_CPU,     /* These two add up to PART_ALL. */
    PART_WAIT,
};

/* NAN for a time per call where there was no call. */
double sampled_run_value(const struct sampled_run *run, uint32_t row, int metric, enum part part);
struct series samples_series(const struct samples *samples, enum side side, uint32_t row,
                             int metric, enum part part);
double samples_median(const struct samples *samples, enum side side, uint32_t row, int metric);
/* Sets the calls, times and value of both sides to their medians. */
void samples_summarise(const struct samples *samples, uint32_t row, int metric,
                       struct diff_side *sides);
