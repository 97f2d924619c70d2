/* The report as CSV or JSON. */
#pragma once

#include "output/report/report.h"
#include "output/table.h"

void report_write_for_programs(const struct report *report, struct table *table);
