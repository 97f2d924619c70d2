/* Finds the threads that only wait, such as parked workers and a main thread that joins the rest.
 *
 * A thread is idle only if another does far more work. So a lone thread is never idle, and neither
 * are threads that all spend their time asleep. */
#pragma once

#include "trace/query.h"

/* Returns a new array with a flag for each thread of the trace. `tasks` are from tasks_plan(). */
bool *tasks_find_idle_threads(const GArray *tasks, struct trace *trace, const struct query *query);
