/* A comparison of two traces, as a table and in words. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/table.h"

/* Both show the `limit` largest changes, or with 0 all, and whatever else a verdict singles out.
 * A tree also shows the paths that lead to them. */
void diff_write(struct table *table, enum table_format format, const struct diff *diff,
                guint limit);
void diff_tree_write(struct table *table, enum table_format format, const struct diff_tree *tree,
                     guint limit);

/* diff_notes.c. Lists of sentences free their own. */
/* What to know before reading the rows: what is compared, and how far it could be tested. */
GPtrArray *diff_notes(const struct diff *diff);
/* The same for a tree, which takes more runs to test. */
GPtrArray *diff_tree_notes(const struct diff_tree *tree);
/* How the two recordings differ in ways that bend the comparison. */
GPtrArray *diff_warnings(const struct diff *diff);
/* "parse is 12.0% slower (11.2% to 13.1%, p = 0.0004): more CPU time per call." */
char *diff_describe_finding(const struct diff *diff, const struct diff_row *row, const char *name);
/* The largest part of the change: "calls", "CPU", "waiting" or, without CPU time, "time". */
const char *diff_cause(const struct diff *diff, const struct diff_row *row);
/* A value of the metric, with its unit. */
struct short_text diff_value_text(const struct diff *diff, double value);
