/* Opens and closes a trace.
 *
 * Opening reads no events. Damage is not an error: what is intact is indexed, and the rest is
 * listed in trace->problems. A trace of a running process is a snapshot; reopen it to see more. */
#pragma once

#include "trace/trace.h"

/* Opens the NULL-terminated directories as one trace. */
struct trace *trace_open(const char *const *directories, GError **error);
void trace_close(struct trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_close)
