/* Groups of cells and fields that many tables share. Times that a trace does not hold are null, and
 * people are not shown their columns. */
#pragma once

#include "analysis/profile.h"
#include "output/table.h"

/* Indentation starts again after so many levels, and the label then gives the depth. */
enum { INDENT_LEVELS = 40, INDENT_WIDTH = 2 };

void column_wall(struct table *table, const struct trace *trace, const char *key, const char *title,
                 unsigned type);
void column_cpu(struct table *table, const struct trace *trace, const char *key, const char *title);
void cell_integer(struct table *table, int64_t value, bool is_known);
/* Marks the next cell if the time is doubtful. */
void cell_mark_doubt(struct table *table, struct duration duration);
/* `idle_ns` is the part of the time that is the waiting of idle threads. */
void cell_share(struct table *table, int64_t time_ns, int64_t idle_ns, int64_t base_ns);
/* Two cells: wall and CPU time. */
void cells_duration(struct table *table, const struct trace *trace, struct duration duration);
void cells_null(struct table *table, int count);
/* For people only. */
void cells_blank(struct table *table, int count);

/* Share, total and self time on both clocks, and calls. `sums` is NULL in an untimed frame. */
enum { SUMS_COLUMNS = 6 };
void columns_sums(struct table *table, const struct trace *trace);
void cells_sums(struct table *table, const struct trace *trace, const struct walk_summary *summary,
                const struct profile_sums *sums);

/* For programs only: the errors of self and total time. `sums` is as above. */
enum { ERROR_COLUMNS = 2 };
void columns_errors(struct table *table);
void cells_errors(struct table *table, const struct trace *trace, struct duration self,
                  struct duration total);
void cells_sums_errors(struct table *table, const struct trace *trace,
                       const struct profile_sums *sums);

/* For programs only: name, symbol and module. */
enum { FUNCTION_COLUMNS = 3 };
void columns_function(struct table *table);
void cells_function(struct table *table, struct trace *trace, const struct function *function);

/* "parse (app, /src/parse.c:12)" */
char *function_describe(struct trace *trace, const struct function *function);
/* "worker (4711)" */
char *thread_describe(const struct thread *thread);

/* `name`, indented for `depth`, which is 1 at the top. */
char *indented_label(const char *name, uint32_t depth);
/* " (untimed)" for a frame of a host, and otherwise "". */
const char *untimed_mark(const struct function *function);
