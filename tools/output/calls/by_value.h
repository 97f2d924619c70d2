/* What `dwell calls --by` writes: a row for each value. */
#pragma once

#include "analysis/calls/by_value.h"
#include "output/table.h"

/* Writes the first `limit` rows, or all if that is 0. */
void value_groups_write(FILE *stream, enum table_format format, const struct value_groups *groups,
                        guint limit);
