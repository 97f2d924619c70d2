/* Statistics of the single calls of the functions that match a pattern. */
#pragma once

#include "analysis/calls/breakdown.h"
#include "analysis/calls/durations.h"
#include "analysis/calls/selection.h"

/* One walk measures both wall and CPU time. The slowest calls are ranked by the clock that the
 * options name. A second walk makes their breakdowns, and that of a usual call. */
typedef struct call_statistics {
    struct trace *trace;
    const struct query *query;
    bool by_cpu;
    struct durations *ranked;
    const struct durations *wall, *cpu; /* One is `ranked`. `cpu` is NULL if not recorded. */
    GArray *functions;                  /* Ids, the most wall time first. */
    struct variable_names *variables;

    /* Private. */
    struct durations *other;
    struct selection selection;
    GHashTable *breakdowns;
    GArray *was_counted; /* bool, by function. */
} CallStatistics;

struct call_statistics *call_statistics_create(struct trace *trace, const struct query *query,
                                               const char *pattern,
                                               struct durations_options options);
void call_statistics_destroy(struct call_statistics *statistics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallStatistics, call_statistics_destroy)

/* A call whose duration is near the median. NULL unless the function has several timed calls, and
 * the options ask for the slowest. */
const struct whole_call *call_statistics_usual(const struct call_statistics *statistics,
                                               uint32_t function);
/* Whether some calls of a function, chosen or not, were only counted. */
bool call_statistics_was_counted(const struct call_statistics *statistics, uint32_t function);
/* `call` is one of the slowest, or a usual one. */
const struct breakdown *call_statistics_breakdown(const struct call_statistics *statistics,
                                                  const struct whole_call *call);
