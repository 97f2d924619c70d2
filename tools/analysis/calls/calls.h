/* Statistics of the single calls of the functions that match a pattern. */
#pragma once

#include "analysis/calls/durations.h"

/* One walk measures both wall and CPU time. The slowest calls are ranked by the clock that the
 * options name, and list their direct callees. */
typedef struct call_statistics {
    struct trace *trace;
    struct durations *ranked;
    const struct durations *wall, *cpu; /* One is `ranked`. `cpu` is NULL if not recorded. */
    GArray *functions;                  /* Ids, the most wall time first. */

    struct durations *other; /* Private. */
} CallStatistics;

struct call_statistics *call_statistics_create(struct trace *trace, const struct query *query,
                                               const char *pattern,
                                               struct durations_options options);
void call_statistics_destroy(struct call_statistics *statistics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallStatistics, call_statistics_destroy)
