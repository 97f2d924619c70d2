/* Annotates functions from whatever the trace has: call sites, samples or both. */
#pragma once

#include "analysis/source/annotation.h"

static inline bool annotate_can_find_lines(const struct trace *trace)
{
    return trace->features & DWELL_FEATURE_CALL_SITES ||
           (trace->has_samples && trace_has_wall_time(trace));
}

/* A struct annotation for each function that matches and ran, the most wall time first. */
GPtrArray *annotate_functions(struct trace *trace, const struct query *query, const char *pattern,
                              struct walk_summary *summary);
