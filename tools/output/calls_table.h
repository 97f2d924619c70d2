/* What `dwell calls` writes. */
#pragma once

#include "analysis/calls/calls.h"
#include "output/table.h"

/* For each function: percentiles, a histogram and the slowest calls. */
void calls_write_text(FILE *stream, const struct call_statistics *statistics,
                      const struct query *query);
void calls_write_json(FILE *stream, const struct call_statistics *statistics,
                      const struct query *query);
/* A row for each call. Writes nothing, and returns false, if there is none. */
bool calls_write_csv(FILE *stream, struct trace *trace, const struct query *query,
                     const char *pattern);
