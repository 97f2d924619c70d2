/* The report as people read it. The columns depend on the trace and on the width of the
 * terminal. */
#pragma once

#include "output/report/report.h"
#include "output/table.h"

void report_write_heading(const struct report *report, struct table *table);
/* `stream` is the table's stream, and gives the width. */
void report_write_for_people(const struct report *report, struct table *table, FILE *stream);
