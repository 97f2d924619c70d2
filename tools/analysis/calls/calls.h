/* The calls of the functions that match a pattern, one by one. */
#pragma once

#include "analysis/calls/durations.h"

/* One walk measures both clocks. The slowest calls, by the clock of the options, have their direct
 * callees. */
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

/* The ids of the shown functions that were open when `call` began, outermost first. It reads only
 * the block that holds that moment. */
GArray *calls_find_stack(struct trace *trace, const struct query *query,
                         const struct whole_call *call);

/* Passes every call to `sink`: thread by thread, in the order in which they ended. */
void calls_list(struct trace *trace, const struct query *query, const char *pattern,
                whole_call_sink *sink, void *context);
