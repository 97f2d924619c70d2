/* Writes a trace for other tools, with one function for each format.
 *
 * The timelines (perfetto, chrome) stream from analysis/sequence/slices.h. The stack formats
 * (pprof, folded, speedscope, svg) come from the call tree, and the graphs (callgrind, dot) from
 * the call graph. The caller has checked that the trace has the clocks that are needed. It must
 * check the stream for write errors afterwards. */
#pragma once

#include "analysis/paths/call_tree.h"
#include "analysis/profile.h"
#include "output/text.h"

/* What a profile measures, as chosen by --metric. */
enum weight { WEIGHT_WALL, WEIGHT_CPU, WEIGHT_WAIT, WEIGHT_CALLS, WEIGHTS };

struct export_job {
    FILE *stream;
    struct trace *trace;
    struct trace *before; /* What a differential flame graph compares `trace` with, or NULL. */
    const struct query *query;
    enum weight weight;
    enum recursion recursion;
    int limit;               /* Most slices, paths or functions to write, or 0 for all. */
    int64_t min_duration_ns; /* Shortest slice to write. If negative, `limit` decides. */

    /* Results: */
    GPtrArray *notices; /* Sentences that say how far the times can be trusted. */
    GPtrArray *notes;   /* Sentences that say what was left out. */
    bool is_empty;
};

void export_perfetto(struct export_job *job);
void export_chrome(struct export_job *job);
void export_speedscope(struct export_job *job);
void export_pprof(struct export_job *job);
void export_callgrind(struct export_job *job);
void export_folded(struct export_job *job);
void export_svg(struct export_job *job);
void export_dot(struct export_job *job);

/* The rest of this file is shared by the exporters. */

/* Adds the trace's notices to the job. Each exporter calls this once, directly or through
 * export_call_tree(). */
void export_add_notices(struct export_job *job, struct walk_summary summary);
/* The job's call tree, with deep recursion shortened. */
struct call_tree *export_call_tree(struct export_job *job);
/* A new array, by node: its weight_value() plus those of its descendants. */
int64_t *export_sum_weights(const struct call_tree *tree, enum weight weight);
/* The first process that has events, which names the export. NULL if the trace has no process. */
const struct process *export_main_process(const struct trace *trace);
const char *export_title(const struct trace *trace);

/* Both are indexed by enum weight. */
extern const char *const weight_names[];  /* "cpu"; NULL-terminated */
extern const char *const weight_titles[]; /* "CPU time" */

bool weight_is_recorded(enum weight weight, const struct trace *trace);
struct short_text weight_text(enum weight weight, int64_t value);
/* The mark of the self time or the total of `sums` or "". That of a sampled time has its error. */
struct short_text weight_mark(enum weight weight, const struct profile_sums *sums, bool is_self);

/* The part of `time` that is on the weight's clock. Zero for calls. */
static inline struct duration weight_time(enum weight weight, struct duration time)
{
    const struct duration times[WEIGHTS] = {time, duration_cpu(time), duration_wait(time)};

    return times[weight];
}

static inline int64_t weight_value(enum weight weight, struct duration time, uint64_t calls)
{
    int64_t ns = weight == WEIGHT_WAIT  ? time.wait_ns
                 : weight == WEIGHT_CPU ? duration_cpu_ns(time)
                                        : time.wall_ns;

    return weight == WEIGHT_CALLS ? (int64_t)calls : MAX(ns, 0);
}
