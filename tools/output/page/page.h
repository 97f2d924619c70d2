/* Writes one self-contained HTML file that shows a trace, or the difference between two.
 *
 * Every figure is computed in C and embedded as compressed JSON, whose shape data.js describes. The
 * scripts only draw it. The caller checks the stream for write errors. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/json_values.h"

#include <stdio.h>

/* What the page shows of a trace: `TraceData` in data.js, but for the options. */
json_object *page_trace_data(struct trace *trace, const struct query *query);
void page_write_trace(FILE *stream, struct trace *trace, const struct query *query);
void page_write_diff(FILE *stream, const struct diff *diff, const struct query *query);
