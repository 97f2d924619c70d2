/* A comparison of two traces, as a table. */
#pragma once

#include "analysis/diff/gate.h"
#include "output/diff_notes.h"
#include "output/table.h"

/* Shows `limit` rows, or with 0 all. Those that the gate names are chosen first, then those that
 * have a verdict, and then the largest changes. A tree also shows the paths that lead to them.
 * `tree` and `gate` may be NULL. */
void diff_write(struct table *table, enum table_format format, const struct diff *diff,
                const struct diff_tree *tree, const struct gate *gate, guint limit);
