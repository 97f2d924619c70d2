/* Decides how far a comparison can rely on samples.
 *
 * Samples divide measured time among functions. That is precise only with many of them, so:
 *
 *   - If a side's runs together have few samples, or a run has none, all runs are read without
 *     theirs. What only samples show is then part of its caller's measured time on both sides.
 *   - A row that rests on a handful of samples is not tested, and is neither new nor removed.
 *   - A large row may have too few to rule out a slowdown. It is then called undersampled, and the
 *     gate looks at the measured time of the whole program in its place.
 *
 * The noise of sampling is part of the spread between runs, so it is never added to an error. */
#pragma once

#include "analysis/diff/run_table.h"

/* A row with this share of the program does not pass the gate merely because nothing was proven. */
static const double LARGE_SHARE = 0.1;

/* The smallest of the large functions that are undersampled. */
struct undersampled {
    const char *name; /* NULL if there is none. */
    double share;
};

struct sample_lack {
    enum side side;
    guint run; /* From 1, a run that has none. 0 if the side as a whole has too few. */
};

/* Whether the runs can be divided by their samples. If not, `lack` says why. A single run with few
 * is just a noisy one, which medians and the tests withstand. */
bool samples_suffice(const struct run_table *table, struct sample_lack *lack);
/* For runs whose samples will be ignored. `sums` has the profile_sums of a side's runs by id. */
void undersampled_add_side(struct undersampled *least, const struct run_table *table,
                           const struct diff_trace *sides, enum side side, const GArray *sums);
void undersampled_add(struct undersampled *least, const char *name, double share);

/* Whether a row rests on a handful of samples. */
bool sampled_row_is_scant(const struct diff_row *row, const struct diff_trace *sides, int metric);
/* For a row that was tested. Drops its cautious effect if that is mostly the noise of few samples.
 * Otherwise, unless it is proven slower, lowers it to what the measured time of `whole` leaves
 * room for. Returns whether the row is undersampled. */
bool sampled_row_settle(struct diff_row *row, const struct diff_row *whole,
                        const struct diff_trace *sides, int metric);
