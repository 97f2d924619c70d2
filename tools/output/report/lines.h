/* What `dwell report --by line` writes. */
#pragma once

#include "output/report/report.h"

/* Whether a line has the measure. It has no calls, and no ticks of its own. */
bool report_lines_have(enum measure measure);
/* Sorts the lines of the report's profile, and writes the first `limit`, or with 0 all. */
void report_write_lines(const struct report *report, guint limit, struct table *table,
                        enum table_format format);
