/* A comparison of two traces, in words. The caller frees the strings and lists that are not
 * const. */
#pragma once

#include "analysis/diff/diff_tree.h"
#include "output/text.h"

#define DIFF_NOTE_DOUBTFUL_TIME                                                                    \
    "A time marked ~ is smaller than its error, so it may be far from the untraced program's."
#define DIFF_NOTE_BY_CPU                                                                           \
    "Threads had to wait for a core, so changes in work were measured by CPU time."

/* Says what is compared, and whether there were enough runs to test it. `tree` is given when call
 * paths are compared, which takes more runs, and is otherwise NULL. */
GPtrArray *diff_notes(const struct diff *diff, const struct diff_tree *tree);
/* Differences in how the two traces were recorded that distort the comparison. */
GPtrArray *diff_warnings(const struct diff *diff);

/* The row's name, with its module and source line if another row has the same name. */
char *diff_row_label(const struct diff *diff, const struct diff_row *row);
/* What follows the row's value on that side, or 0. */
char diff_row_mark(const struct diff *diff, const struct diff_row *row, enum side side);
/* Whether either of its values is marked as being within its error. */
bool diff_has_doubtful_time(const struct diff *diff, const struct diff_row *row);
/* "parse is 12.0% slower (11.2% to 13.1%, p = 0.0004)" */
char *diff_describe_change(const struct diff *diff, const struct diff_row *row, const char *name);
/* The same as a sentence, with its cause: "...: more CPU time per call." */
char *diff_describe_finding(const struct diff *diff, const struct diff_row *row, const char *name);
bool diff_looks_changed(const struct diff *diff, const struct diff_row *row);
/* The verdict as people see it. A row that counts as unchanged although its figures differ shows
 * the reason instead. */
const char *diff_verdict_word(const struct diff *diff, const struct diff_row *row);
/* A sentence, or NULL for DOUBT_NONE. */
const char *diff_describe_doubt(enum doubt doubt);
/* What explains most of the change: "calls", "CPU", "waiting" or, in a trace without CPU time,
 * "time". For a share it may be "others", which means that the rest of the program changed. */
const char *diff_cause(const struct diff *diff, const struct diff_row *row);
/* "Self CPU time per call" */
char *diff_describe_metric(int metric);
/* A value of the metric, with its unit. */
struct short_text diff_value_text(const struct diff *diff, double value);
