/* Says which processes a trace lacks, and which of its processes it has not seen to their end. */
#pragma once

#include "trace/trace.h"

/* `paths` are all the files of the trace. Call it once the processes know their parents. */
void endings_check(struct trace *trace, const GPtrArray *paths);
