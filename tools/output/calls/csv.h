/* Every call of some functions, as CSV. */
#pragma once

#include "output/table.h"
#include "trace/query.h"

/* Writes nothing, and returns false, if no call matches. */
bool calls_write_csv(FILE *stream, struct trace *trace, const struct query *query,
                     const char *pattern);
