/* A comparison of two traces, as a table. */
#pragma once

#include "analysis/diff/gate.h"
#include "output/diff_notes.h"
#include "output/table.h"

/* Writes `limit` rows, or all rows if it is 0. Rows that fail the gate or leave it undecided are
 * chosen first, then proven changes, then the largest changes. With a tree, the ancestors of the
 * chosen rows are written too. `tree` and `gate` may be NULL. */
void diff_write(struct table *table, enum table_format format, const struct diff *diff,
                const struct diff_tree *tree, const struct gate *gate, guint limit);
