/* One HTML file that shows a trace, or the difference between two, and needs nothing else.
 *
 * Every figure is computed in C and travels as compressed JSON, whose shape data.js describes. The
 * scripts only draw it. Write errors stay in the stream. */
#pragma once

#include "analysis/diff/diff.h"

#include <stdio.h>

void page_write_trace(FILE *stream, struct trace *trace, const struct query *query);
void page_write_diff(FILE *stream, const struct diff *diff, const struct query *query);
