/* The snapshots that a trace tells of: itself, if it is one, and those that --snapshot-if took. */
#pragma once

#include "common/format/snapshot.h"
#include "trace/trace.h"

struct snapshot {
    struct dwell_snapshot note;
    bool is_this_trace;
    char *path; /* NULL if it is not, or no longer, within the trace. */
    /* That of the slow call, if there was one and the trace has the process. */
    const struct process *process;
};

/* `paths` are all the files of the trace. Call it once the processes have their place in time. */
void snapshots_load(struct trace *trace, const GPtrArray *paths);
void snapshot_destroy(void *snapshot);

/* These need the snapshot's `process`. The span is on the trace's timeline. */
const char *snapshot_function_name(struct trace *trace, const struct snapshot *snapshot);
struct span snapshot_call_span(const struct snapshot *snapshot);
