/* Reports, as problems of the trace, the processes that are missing, were killed or still run. */
#pragma once

#include "trace/trace.h"

/* `paths` are all the files of the trace. Call it once the processes know their parents. */
void endings_check(struct trace *trace, const GPtrArray *paths);
