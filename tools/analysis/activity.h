/* What `dwell top` shows: one snapshot of a trace that may still be growing. */
#pragma once

#include "analysis/paths/call_graph.h"

struct activity {
    struct trace *trace;
    struct query query;
    struct call_graph *graph;
    GPtrArray *threads; /* The recently active threads of running or killed processes. */
    bool is_running;
    bool is_paused; /* Every running process that has hooks is paused. */
    bool is_recent; /* It covers only the last second. */
};

/* Takes ownership of `trace`. While a process still runs, reads only the last second, unless
 * `wants_totals` is set. */
struct activity *activity_create(struct trace *trace, const struct query *query, bool wants_totals);
void activity_destroy(struct activity *activity);
