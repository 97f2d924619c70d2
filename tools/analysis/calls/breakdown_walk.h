/* Makes the breakdowns of some calls, in one more walk that reads only the blocks that hold them.
 */
#pragma once

#include "analysis/calls/breakdown.h"
#include "trace/whole_call.h"

/* `calls` has pointers to different calls, which a walk with the same query has found. Returns a
 * table from each pointer to its finished struct breakdown. */
GHashTable *breakdowns_create(struct trace *trace, const struct query *query,
                              const GPtrArray *calls);
