/* Makes one more block for each thread, of what is still in its ring and its counters. */
#pragma once

#include "trace/trace.h"

/* `chunks` and `counters` are as ring_copy.h gives them. */
void ring_tails_index(struct trace *trace, struct process *process, const GPtrArray *chunks,
                      const GArray *counters, bool is_running);
