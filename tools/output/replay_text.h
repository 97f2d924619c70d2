/* What `dwell replay` writes. Both functions stop at the first write that fails. */
#pragma once

#include "analysis/sequence/replay.h"
#include "output/table.h"

void replay_write_text(FILE *stream, bool has_colour, struct trace *trace,
                       const struct query *query, const struct replay_options *options);
/* A row for each line, as CSV or JSON. */
void replay_write_rows(FILE *stream, enum table_format format, struct trace *trace,
                       const struct query *query, const struct replay_options *options);
