/* Notices: sentences that say how far the numbers can be trusted. Every view begins with them. */
#pragma once

#include "analysis/profile.h"
#include "output/table.h"

#define NOTICE_EARLIER_CALLS                                                                       \
    "Calls of patched functions are counted over the whole run except its pauses, but times are "  \
    "of the part that --keep-last kept."

#define NOTICE_ONLY_SAMPLED                                                                        \
    "Only samples have seen it: its calls are not counted, and any time that it blocked is in a "  \
    "caller's self time, not here."

/* How a trace must have been recorded, for its waits to be split. */
#define NOTICE_SPLIT_NEEDS "in format 2, where the kernel gives /proc/self/schedstat"

/* MARK_DOUBTFUL follows a time that is smaller than its error. MARK_IDLE follows a share that
 * leaves out the waiting of idle threads. */
enum { MARK_DOUBTFUL = '~', MARK_IDLE = '+' };
/* Follows a time that was measured with too few of the kernel's ticks. */
enum { MARK_FEW_TICKS = '?' };
/* Stands for the calls and the blocked time of a function that only samples have seen. */
enum { MARK_ONLY_SAMPLED = '-' };

/* MARK_ESTIMATED follows a time that comes from samples, or is of a function whose calls were not
 * all timed. Without samples, MARK_HOLDS_COUNTED follows a self time of which a fair part is that
 * of counted callees. */
enum { MARK_ESTIMATED = '*', MARK_HOLDS_COUNTED = '^' };

/* The mark of `time`, which is the self time or the total of `sums` on some clock, or 0. */
char notices_mark_time(const struct profile_sums *sums, bool is_self, struct duration time);
/* "--time parse", quoted for a shell, or NULL if the function can only be counted. */
char *notices_time_option(const struct function *function);

/* Whether a CPU or waiting time needs MARK_FEW_TICKS because the CPU clock was coarse. */
bool notices_cpu_time_is_coarse(const struct trace *trace, int64_t time_ns);

/* The notices that apply to a trace. A notice added here reaches the tables, JSON, exports and the
 * page. */
GPtrArray *notices_create(struct trace *trace, const struct walk_summary *summary);
/* Writes the notices for people, and the time range if --from or --to was given. */
void notices_write(FILE *stream, struct trace *trace, const struct query *query,
                   const struct walk_summary *summary);
/* Wraps the notices into lines of at most `width` columns. */
char **notices_wrap(const GPtrArray *notices, int width);
/* Explains how idle threads are ranked, or returns NULL if there are none. `where` names the
 * functions that they waited in, or is NULL. */
char *notice_of_idle_threads(const struct walk_summary *summary, const char *where);

/* For a view that shows blocked and runnable time. NULL unless a fair part of them is in doubt. */
char *notice_of_unsplit_waits(const struct walk_summary *summary);

/* Says what MARK_ESTIMATED means, for a view that has no footnotes. NULL if it has no samples. */
char *notice_of_samples(const struct walk_summary *summary);

/* Adds a footnote for each mark of a time that some cell has, but for MARK_FEW_TICKS. Call it after
 * the last row. */
void notices_explain_marks(struct table *table, const struct trace *trace, bool is_divided);
/* The same for a tree or a graph. */
void notices_explain_marks_of_paths(struct table *table, const struct trace *trace,
                                    bool is_divided);
/* What makes the tracer's cost smaller, as a sentence. */
const char *notices_advise_on_cost(const struct trace *trace);
/* The mark of a count that is an estimate, or 0. */
char notices_mark_calls(const struct profile_sums *sums);
/* Like text_calls(), with that mark. */
struct short_text notices_text_calls(uint64_t calls, bool is_inexact);
