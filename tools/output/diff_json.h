/* The rows and fields of `dwell diff` in CSV and JSON. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/table.h"

/* In JSON each side is a nested object. In CSV its figures are fields of the row. */
json_object *diff_row_json(enum table_format format, const struct diff *diff,
                           const struct diff_row *row);
/* The top-level fields. */
void diff_write_fields(struct table *table, const struct diff *diff, bool is_tested,
                       guint runs_needed);
