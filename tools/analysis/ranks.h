/* How one measure of each function varies over the ranks of a parallel job.
 *
 * A rank is all processes that carry its number, in every run. One that never called a function
 * counts with 0. */
#pragma once

#include "analysis/profile.h"

struct rank_spread {
    int64_t min, mean, max;
    int32_t min_rank, max_rank; /* The lowest that has that value. */
};

typedef struct ranks {
    guint count;     /* That made calls. 0 if the trace is not of a job. */
    GArray *spreads; /* Private. */
} Ranks;

typedef int64_t rank_measure(const struct profile *profile, const struct profile_row *row);

struct ranks *ranks_create(struct trace *trace, const struct query *query, rank_measure *measure);
void ranks_destroy(struct ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranks, ranks_destroy)

struct rank_spread ranks_spread(const struct ranks *ranks, const struct function *function);
