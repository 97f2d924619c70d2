/* Writes one self-contained HTML file that shows a trace, or the difference between two.
 *
 * Every figure is computed in C and embedded as compressed JSON, whose shape data.js describes. The
 * scripts only draw it. The caller checks the stream for write errors. */
#pragma once

#include "analysis/diff/diff.h"

#include <stdio.h>

void page_write_trace(FILE *stream, struct trace *trace, const struct query *query);
void page_write_diff(FILE *stream, const struct diff *diff, const struct query *query);
