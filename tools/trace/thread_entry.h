/* The function that a thread was started to run.
 *
 * It is the outermost function that is no shim. A shim only passes control on, so it gives way to
 * the function below it that has the most time. A function of the standard libraries always does.
 * These do if that function has at least half of their time:
 *
 *   - a lambda, and what is named like a wrapper;
 *   - a function that makes one call in each thread, and not the same call in all;
 *   - the calls that a forked child inherited.
 *
 * Only three blocks of each thread are read, and only when an entry is first asked for. */
#pragma once

#include "trace/trace.h"

/* Sets `entry` in all threads, unless that has been done. It is not thread-safe. */
void trace_find_thread_entries(struct trace *trace);
/* The name of the thread's entry function, or NULL if the trace does not show it. */
const char *thread_entry(const struct thread *thread);
