/* A comparison as programs read it. Private to diff_table.c. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/table.h"

/* For CSV it is flat. */
json_object *diff_row_json(enum table_format format, const struct diff *diff,
                           const struct diff_row *row);
/* The top-level fields. */
void diff_write_fields(struct table *table, const struct diff *diff, bool is_tested,
                       guint runs_needed);
