/* Chooses the functions to leave out, so that tracing is cheap and still shows what matters.
 *
 * A function's cost is its calls times the cost of two hooks, and its value is its total CPU time.
 * Those with the most cost for their value are left out until the rest fit a budget of CPU time.
 * Waiting adds no value, but a function that blocks is never chosen.
 *
 * The choice is then expressed in two ways, each of which can only approximate it: as symbols for
 * `record --exclude-from`, and as GCC's lists of substrings. Neither excludes a function that
 * matters, except for the cases in tune_gcc.c. Each also repeats the exclusions with which this
 * trace was made. */
#pragma once

#include "analysis/tune/plan.h"

struct tune_options {
    double budget; /* For the hooks, as a fraction of the program's own CPU time. */
    char **kept;   /* Patterns of functions that matter, whatever their time. */
};

/* The trace must hold times. */
struct tuning *tuning_create(struct trace *trace, const struct query *query,
                             const struct tune_options *options);
void tuning_destroy(struct tuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tuning, tuning_destroy)
