/* A parallel walk is a list of tasks: stretches of blocks, thread by thread, in order of start. */
#pragma once

#include "trace/walk_parts.h"

struct task {
    const struct thread *thread;
    guint first, end;
    struct stretch_sums sums; /* Once it is done. */
};

/* walk_parallel.c. `run` may be NULL for all runs. Gives one task for each selected thread. */
GArray *tasks_plan(const struct trace *trace, const struct run *run, const struct query *query);
/* Does the tasks on every core. `is_idle` is by thread, or NULL. */
void tasks_run(GArray *tasks, struct trace *trace, const struct query *query,
               const struct visitor *visitor, void *result, const bool *is_idle);
/* Looks at no call: the walk only fills in the tasks' sums. */
extern const struct visitor tasks_null_visitor;

/* walk_idle.c. Says for each thread of the trace whether it only waits while another works. */
bool *tasks_find_idle_threads(const GArray *tasks, struct trace *trace, const struct query *query);
