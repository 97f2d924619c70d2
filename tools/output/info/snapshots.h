/* What `info` and `record` say about snapshots. */
#pragma once

#include "output/json_values.h"
#include "trace/trace.h"

/* A sentence for each snapshot of `runs` runs, which are numbered from `first_run`. */
GPtrArray *info_describe_snapshots(struct trace *trace, uint64_t first_run, uint64_t runs);
/* Adds "snapshot", which is null unless the trace is one, and the list "snapshots". */
void info_add_snapshots_json(json_object *info, struct trace *trace);
