/* Notices: sentences that say how far the numbers can be trusted. Every view begins with them. */
#pragma once

#include "output/table.h"
#include "trace/walk.h"

/* MARK_DOUBTFUL follows a time that is within the error of subtracting the tracer's cost. MARK_IDLE
 * follows a share that leaves out the waiting of idle threads. */
enum { MARK_DOUBTFUL = '~', MARK_IDLE = '+' };
/* Follows a time that was measured with too few of the kernel's ticks. */
enum { MARK_FEW_TICKS = '?' };

/* Whether a CPU or waiting time needs MARK_FEW_TICKS because the CPU clock was coarse. */
bool notices_cpu_time_is_coarse(const struct trace *trace, int64_t time_ns);

/* The notices that apply to a trace. A notice added here reaches the tables, JSON, exports and the
 * page. */
GPtrArray *notices_create(const struct trace *trace, const struct walk_summary *summary);
/* Writes the notices for people, and the time range if --from or --to was given. */
void notices_write(FILE *stream, const struct trace *trace, const struct query *query,
                   const struct walk_summary *summary);
/* Wraps the notices into lines of at most `width` columns. */
char **notices_wrap(const GPtrArray *notices, int width);
/* Explains how idle threads are ranked, or returns NULL if there are none. `where` names the
 * functions that they waited in, or is NULL. */
char *notice_of_idle_threads(const struct walk_summary *summary, const char *where);

/* Adds a footnote that explains MARK_DOUBTFUL, if a cell has that mark. Call it after the last
 * row. */
void notices_explain_doubt(struct table *table);
