/* What a traced program is doing: one reading of a trace that may still grow. */
#pragma once

#include "analysis/paths/call_graph.h"

typedef struct activity {
    struct trace *trace;
    struct query query;
    struct call_graph *graph;
    GPtrArray *threads; /* The latest threads of the processes that run or were killed. */
    bool is_running;
    bool is_paused; /* Every process that could be recording is. */
    bool is_recent; /* It covers only the last second. */
} Activity;

/* Takes `trace`. Reads only its last second if a process still runs, unless `wants_totals`. */
struct activity *activity_create(struct trace *trace, const struct query *query, bool wants_totals);
void activity_destroy(struct activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_destroy)
