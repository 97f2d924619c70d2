/* How one measure of each function varies over the ranks of a parallel job, such as an MPI job.
 *
 * A rank consists of all processes with its number, in every run. A rank that never called a
 * function counts as 0. */
#pragma once

#include "analysis/profile.h"

struct rank_spread {
    int64_t min, mean, max;
    int32_t min_rank, max_rank; /* The lowest rank that has the value. */
};

typedef struct ranks {
    guint count;     /* The ranks that made calls. 0 if the trace is not of a parallel job. */
    GArray *spreads; /* Private. */
} Ranks;

typedef int64_t rank_measure(const struct profile *profile, const struct profile_row *row);

struct ranks *ranks_create(struct trace *trace, const struct query *query, rank_measure *measure);
void ranks_destroy(struct ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranks, ranks_destroy)

struct rank_spread ranks_spread(const struct ranks *ranks, const struct function *function);
