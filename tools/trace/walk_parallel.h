/* Spreads a walk over the cores, as a list of tasks. */
#pragma once

#include "trace/walk_state.h"

/* A block range of one thread. */
struct task {
    const struct thread *thread;
    guint first, end;
    struct walk_sums sums;
};

/* Returns one task for each selected thread, in order of start. `run` may be NULL for all runs. */
GArray *tasks_plan(const struct trace *trace, const struct run *run, const struct query *query);
/* Walks the tasks on every core, and fills in their sums. `is_idle` is by thread, or NULL. Counted
 * calls are added to `counted_calls`, uint64_t by function, unless it is NULL. */
void tasks_run(GArray *tasks, struct trace *trace, const struct query *query,
               const struct visitor *visitor, void *result, const bool *is_idle,
               GArray *counted_calls);
/* Adds the counted calls that a walk has shown to `sums`, unless that is NULL. */
void tasks_add_counted_calls(GArray *sums, const struct walk *walk);
/* Ignores every call, for a walk that only needs the sums. */
extern const struct visitor tasks_null_visitor;
