/* Columns, cells and labels that several tables share.
 *
 * Each columns_*() function declares the columns that the cells_*() function of the same name
 * fills. A time that the trace does not hold is null in CSV and JSON, and its column is left out of
 * the formats for people. */
#pragma once

#include "analysis/profile.h"
#include "output/table.h"

/* Indentation wraps to the left margin after INDENT_LEVELS, and the label then states the depth. */
enum { INDENT_LEVELS = 40, INDENT_WIDTH = 2 };

struct percentile {
    const char *key, *title;
    double fraction;
    bool is_in_report; /* `dwell calls` shows them all. */
};

enum { PERCENTILE_COUNT = 6 };
extern const struct percentile percentiles[PERCENTILE_COUNT];

/* Columns that people see only if the trace has that clock. */
void column_wall(struct table *table, const struct trace *trace, const char *key, const char *title,
                 unsigned type);
void column_cpu(struct table *table, const struct trace *trace, const char *key, const char *title);
/* Null unless `is_known`. */
void cell_integer(struct table *table, int64_t value, bool is_known);
/* Marks the next cell, unless `mark` is 0. */
void cell_mark(struct table *table, char mark);
/* Marks the next cell if the time is within the error of subtracting the tracer's cost. */
void cell_mark_doubt(struct table *table, struct duration duration);
/* `time_ns` as a share of `base_ns`, without `idle_ns`, the part that idle threads spent
 * waiting. */
void cell_share(struct table *table, int64_t time_ns, int64_t idle_ns, int64_t base_ns);
/* The error of a share. People see it only if the walk had samples. */
#define SHARE_ERROR_TITLE "+/-"
void cell_share_error(struct table *table, const struct walk_summary *summary, struct duration time,
                      int64_t base_ns);
/* Two cells: wall and CPU time. */
void cells_duration(struct table *table, const struct trace *trace, struct duration duration);
void cells_null(struct table *table, int count);
/* Empty cells, for spacing in the formats for people. */
void cells_blank(struct table *table, int count);

/* Share and its error, total and self time on both clocks, and calls. `sums` is NULL for a frame
 * that was only found by unwinding, which has no times. */
enum { SUMS_COLUMNS = 7 };
void columns_sums(struct table *table, const struct trace *trace,
                  const struct walk_summary *summary);
void cells_sums(struct table *table, const struct trace *trace, const struct walk_summary *summary,
                const struct profile_sums *sums);

/* For CSV and JSON only: the error bounds of self and total time. `sums` may be NULL, as above. */
enum { ERROR_COLUMNS = 2 };
void columns_errors(struct table *table);
void cells_errors(struct table *table, const struct trace *trace, struct duration self,
                  struct duration total);
void cells_sums_errors(struct table *table, const struct trace *trace,
                       const struct profile_sums *sums);

/* For CSV and JSON only: whether self and total time come from samples. `sums` may be NULL. */
void columns_sampled(struct table *table);
void cells_sampled(struct table *table, const struct profile_sums *sums);

/* For CSV and JSON only: name, symbol and module. */
enum { FUNCTION_COLUMNS = 3 };
void columns_function(struct table *table);
void cells_function(struct table *table, struct trace *trace, const struct function *function);

/* "parse (app, parse.c:12)" */
char *function_describe(struct trace *trace, const struct function *function);
/* "server: accept_clients": its name, and its entry function unless that is main. */
char *thread_label(const struct thread *thread);
/* "server: accept_clients (4711)" */
char *thread_describe(const struct thread *thread);

/* `name`, indented for `depth`, which is 1 at the top. */
char *indented_label(const char *name, uint32_t depth);
/* " (untimed)" for a frame that was only found by unwinding, and otherwise "". */
const char *untimed_mark(const struct function *function);
