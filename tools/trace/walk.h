/* The one walker that turns blocks into calls. Filters, recursion and the tracer's own cost are
 * handled here, so every analysis sees the same numbers.
 *
 * An analysis is a visitor (see visitor.h):
 *
 *     WALK_INLINE void on_enter(struct walk *walk, struct call *call) { ... }
 *     WALK_INLINE void on_leave(struct walk *walk, struct call *call) { ... }
 *     WALK_DEFINE_LOOP(my_loop, on_enter, on_leave)
 *     static const struct visitor my_visitor = {WALK_VISIT(my_loop, on_enter, on_leave), ...};
 *
 * Pass it to walk_trace(), or see walk_thread.h if it needs the calls in order. */
#pragma once

#include "trace/walk_loop.h"
#include "trace/walk_thread.h"

enum { MOST_COUNTED = 2 };

struct walk_summary {
    struct span range;     /* The query's range, within the trace's. */
    int64_t elapsed_ns;    /* Real time, summed over the runs, within the query's range. */
    int64_t overhead_ns;   /* The tracer's cost that was removed, summed over threads. */
    int64_t share_base_ns; /* Elapsed time without that cost, and without idle threads. */
    int64_t cpu_ns;        /* Of all traced calls, shown or not: the base of CPU shares. */
    int64_t hooks_ns;      /* What the hooks alone cost, whether or not it was removed. */
    int64_t counting_ns;   /* About what counting calls cost, less what samples removed. */
    int64_t runnable_ns;   /* Waiting for a core after being preempted, in hooks too. */
    int64_t wait_ns;       /* Of all traced calls, shown or not. */
    int64_t unsplit_ns;    /* Waits that count as blocked, since their run delay is not known. */
    int64_t idle_ns;       /* The waiting of idle threads. */
    int64_t cost_ps;       /* Of one hook, on average; a call has two. */
    int64_t cost_error_ps;
    guint runs, processes, threads; /* Those that had events and were selected. */
    guint idle_threads;
    bool is_raw, has_times;
    /* The functions that have counted calls, shown or omitted, and the ids of the first few by the
     * number of those calls. */
    guint counted_functions;
    uint32_t most_counted[MOST_COUNTED];
    /* The samples that self times were divided by, and the CPU time that they stand for. Both are 0
     * unless the visitor divides. */
    uint64_t samples;
    int64_t sampled_ns;
    struct duration errors; /* Has only the errors of all traced time, and of all samples. */
    bool wants_samples;     /* It would have been divided by any samples that were taken. */
    bool is_divided;        /* It had samples, though perhaps only of waits. */
    bool has_earlier_calls; /* Set by a profile: see the query's counts_earlier_calls. */

    /* The query has `under`. The times above, but for elapsed_ns, and the samples are then those
     * under its matches, and share_base_ns is summed over threads. */
    bool is_under;
    int64_t whole_cpu_ns;   /* cpu_ns as it is without `under`. */
    uint32_t untimed_match; /* A matching function that had calls which were not timed, or 0. */
    GHashTable *inexact;    /* The ids whose counts are estimates, or NULL. The trace owns it. */
};

/* The error of `time` as a share of `base_ns`, in points of that share. */
double walk_share_error(const struct walk_summary *summary, struct duration time, int64_t base_ns);

/* Whether the number of a function's calls is an estimate: see under_survey.h. */
static inline bool walk_count_is_inexact(const struct walk_summary *summary, uint32_t function)
{
    return summary->inexact && g_hash_table_contains(summary->inexact, GUINT_TO_POINTER(function));
}

/* Elapsed time without the tracer's cost. Unlike share_base_ns, this includes the time during which
 * only idle threads were alive. */
static inline int64_t walk_untraced_elapsed_ns(const struct walk_summary *summary)
{
    if (summary->is_under)
        return summary->share_base_ns + summary->idle_ns;
    return MAX(summary->share_base_ns,
               summary->idle_threads ? summary->elapsed_ns - summary->overhead_ns : 0);
}

/* Walks what the query selects, on every core, in no particular order. `run` may be NULL for all
 * runs. Damage found on the way is added to the trace's problems. */
struct walk_summary walk_trace(struct trace *trace, const struct run *run,
                               const struct query *query, const struct visitor *visitor,
                               void *result);

/* Walks without a visitor, only for the summary. */
struct walk_summary walk_summarise(struct trace *trace, const struct query *query);
/* The same for the first few million events, for a view that must begin at once. */
struct walk_summary walk_summarise_start(struct trace *trace, const struct query *query);
