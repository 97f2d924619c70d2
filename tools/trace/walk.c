#include "trace/walk.h"

#include "trace/event_curve.h"
#include "trace/walk_divide.h"
#include "trace/walk_idle.h"
#include "trace/walk_parallel.h"
#include "trace/walk_survey.h"

enum { START_EVENTS = 8000000 };

/* The sums over the selected threads of one run, which are added in order of start. */
struct run_sums {
    int64_t overhead_ns;
    bool has_idle_thread;

    /* Without the idle threads: */
    int64_t working_overhead_ns, most_overhead_ns, longest_traced_ns;
    int64_t threads_ns;    /* Their lives, summed. */
    int64_t any_thread_ns; /* How long at least one was alive. */
    int64_t latest_end_ns;
};

static void add_working_thread(struct run_sums *run, const struct task *task, struct span range,
                               int64_t overhead_ns)
{
    const struct run *whole = task->thread->process->run;
    struct span life = {MAX(task->thread->span.start_ns, range.start_ns),
                        MIN(task->thread->span.end_ns, range.end_ns)};

    run->working_overhead_ns += overhead_ns;
    run->most_overhead_ns = MAX(run->most_overhead_ns, overhead_ns);
    run->longest_traced_ns = MAX(run->longest_traced_ns, task->sums.traced.wall_ns);
    run->threads_ns += run_elapsed_ns(whole, life);
    life.start_ns = MAX(life.start_ns, run->latest_end_ns);
    run->any_thread_ns += run_elapsed_ns(whole, life);
    run->latest_end_ns = MAX(run->latest_end_ns, life.end_ns);
}

/* The run's elapsed time without the delay that the tracer caused. Threads that run in parallel
 * delay the run only once, so their overhead is scaled by how far they ran in turn. The result is
 * never less than one thread's traced time, which includes its waits for delayed threads. Time
 * during which only idle threads were alive does not count. */
static int64_t share_base_ns(const struct run_sums *run, int64_t elapsed_ns)
{
    double in_turn = run->threads_ns ? (double)run->any_thread_ns / (double)run->threads_ns : 0;
    int64_t delay_ns =
        MAX((int64_t)((double)run->working_overhead_ns * in_turn), run->most_overhead_ns);

    return MAX((run->has_idle_thread ? run->any_thread_ns : elapsed_ns) - delay_ns,
               run->longest_traced_ns);
}

static struct walk_summary summarise(const GArray *tasks, const struct trace *trace,
                                     const struct run *only, const struct query *query,
                                     const bool *is_idle)
{
    struct span range = query_range(query, trace);
    g_autofree struct run_sums *runs = g_new0(struct run_sums, trace->runs->len + 1);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    struct walk_sums all = {0};
    struct walk_summary summary = {.range = range,
                                   .threads = tasks->len,
                                   .is_raw = query->raw,
                                   .has_times = trace_has_wall_time(trace)};

    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        struct process *process = task->thread->process;
        struct run_sums *run = &runs[process->run->index];
        int64_t overhead_ns =
            process->facts.clock == DWELL_CLOCK_NONE ? 0 : MAX(task->sums.overhead_ns, 0);

        walk_sums_add(&all, &task->sums);
        summary.processes += g_hash_table_add(processes, process);
        run->overhead_ns += overhead_ns;
        if (is_idle[task->thread->index]) {
            run->has_idle_thread = true;
            summary.idle_threads++;
            summary.idle_ns += task->sums.traced.wait_ns;
        } else {
            add_working_thread(run, task, range, overhead_ns);
        }
    }
    for (guint i = 0; i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];
        int64_t elapsed_ns = run_elapsed_ns(run, range);

        if ((only && run != only) || elapsed_ns == 0)
            continue;
        summary.runs++;
        summary.elapsed_ns += elapsed_ns;
        summary.overhead_ns += runs[i].overhead_ns;
        summary.share_base_ns += share_base_ns(&runs[i], elapsed_ns);
    }
    summary.errors.cpu_error_ps = all.traced.cpu_error_ps;
    summary.cpu_ns = summary.whole_cpu_ns = duration_cpu_ns(all.traced);
    summary.hooks_ns = query->raw ? all.hooks_ns : MIN(all.hooks_ns, summary.overhead_ns);
    summary.counting_ns = MAX(all.counting_ps / 1000, 0);
    summary.runnable_ns = all.runnable_ns;
    summary.wait_ns = all.traced.wait_ns;
    summary.unsplit_ns = all.unsplit_ns;
    summary.cost_ps = (int64_t)(all.cost_ps / MAX(all.steps, 1));
    summary.cost_error_ps = (int64_t)(all.cost_error_ps / MAX(all.steps, 1));
    return summary;
}

static int64_t clamp_ns(double ns)
{
    return (int64_t)MIN(ns, (double)TRACE_TIME_NS_MAX);
}

static void narrow_to_under(struct walk_summary *summary, const GArray *tasks)
{
    struct under_sums all = {0};

    summary->idle_threads = 0;
    for (guint i = 0; i < tasks->len; i++) {
        const struct under_sums *sums = &g_array_index(tasks, struct task, i).sums.under;

        under_sums_add(&all, sums);
        summary->idle_threads += sums->idle_ns > 0;
    }
    summary->is_under = true;
    summary->share_base_ns = all.traced.wall_ns - all.idle_ns;
    summary->cpu_ns = duration_cpu_ns(all.traced);
    summary->idle_ns = all.idle_ns;
    summary->overhead_ns = MIN(all.overhead_ns, summary->overhead_ns);
    summary->hooks_ns = MIN(all.hooks_ps / 1000, summary->hooks_ns);
    summary->counting_ns = MIN(all.counting_ps / 1000, summary->counting_ns);
    summary->runnable_ns = all.runnable_ns;
    summary->samples = all.samples;
    summary->sampled_ns = clamp_ns(all.sampled_ns);
}

static void add_survey(struct walk_summary *summary, struct trace *trace, const struct query *query)
{
    g_autoptr(GHashTable) inexact = under_survey_list_inexact(query->survey, query);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = NULL;

    summary->untimed_match = under_survey_find_untimed(query->survey);
    if (g_hash_table_size(inexact) == 0)
        return;
    summary->inexact = inexact;
    locker = g_mutex_locker_new(&trace->lock);
    g_ptr_array_add(trace->summary_sets, g_steal_pointer(&inexact));
}

static void rank_counted(struct walk_summary *summary, struct trace *trace, const GArray *counts)
{
    const uint64_t *calls = (const void *)counts->data;

    for (uint32_t id = 1; id < counts->len; id++) {
        uint32_t loser = calls[id] > 0 ? id : 0;

        summary->counted_functions += loser != 0;
        for (guint i = 0; i < MOST_COUNTED && loser != 0; i++) {
            uint32_t other = summary->most_counted[i];

            if (other == 0 || calls[loser] > calls[other] ||
                (calls[loser] == calls[other] &&
                 function_compare(trace, trace_function(trace, loser),
                                  trace_function(trace, other)) < 0)) {
                summary->most_counted[i] = loser;
                loser = other;
            }
        }
    }
}

static bool may_divide(const struct query *query, const struct visitor *visitor)
{
    return visitor->divides && !query->ignores_samples;
}

static bool has_samples(const GArray *tasks)
{
    for (guint i = 0; i < tasks->len; i++) {
        if (g_array_index(tasks, struct task, i).thread->has_samples)
            return true;
    }
    return false;
}

static bool wants_samples(const GArray *tasks)
{
    for (guint i = 0; i < tasks->len; i++) {
        if (process_wants_samples(g_array_index(tasks, struct task, i).thread->process))
            return true;
    }
    return false;
}

struct walk_summary walk_trace(struct trace *trace, const struct run *run,
                               const struct query *query, const struct visitor *visitor,
                               void *result)
{
    g_autoptr(GArray) tasks = tasks_plan(trace, run, query);
    g_autofree bool *is_idle = query->ranks_idle_threads
                                   ? g_new0(bool, trace->threads->len + 1)
                                   : tasks_find_idle_threads(tasks, trace, query);
    g_autoptr(GArray) counted_calls = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_autoptr(SampleIndex) samples = may_divide(query, visitor) && has_samples(tasks)
                                         ? sample_index_create(tasks, trace, query)
                                         : NULL;
    g_autoptr(UnderSurvey) survey = walk_survey(tasks, trace, samples, query);
    struct query surveyed = *query;
    struct walk_summary summary;

    surveyed.survey = survey;
    if (samples)
        walk_divide(tasks, samples, &surveyed, visitor, result, is_idle, counted_calls);
    else
        tasks_run(tasks, trace, &surveyed, visitor, result, is_idle, counted_calls);
    summary = summarise(tasks, trace, run, query, is_idle);
    summary.is_divided = samples != NULL;
    if (samples)
        duration_copy_variance(&summary.errors, samples->variance);
    summary.wants_samples = samples || (may_divide(query, visitor) && wants_samples(tasks));
    summary.samples = samples ? samples->count : 0;
    summary.sampled_ns = samples ? clamp_ns(samples->weight_ns) : 0;
    if (query->under)
        narrow_to_under(&summary, tasks);
    if (survey)
        add_survey(&summary, trace, &surveyed);
    rank_counted(&summary, trace, counted_calls);
    return summary;
}

struct walk_summary walk_summarise(struct trace *trace, const struct query *query)
{
    return walk_trace(trace, NULL, query, &tasks_null_visitor, NULL);
}

struct walk_summary walk_summarise_start(struct trace *trace, const struct query *query)
{
    struct query start = *query;
    struct span range = query_range(query, trace);
    struct walk_summary summary;

    /* The progress bar is for the full walk that follows. */
    start.progress = NULL;
    while (event_curve_count(trace->event_curve, range) > START_EVENTS &&
           range.end_ns - range.start_ns > 1)
        start.range.end_ns = range.end_ns -= (range.end_ns - range.start_ns) / 2;
    summary = walk_summarise(trace, &start);
    /* A view must say which calls it lacks, even if counting began later. */
    if (summary.counted_functions == 0 && trace->counted_calls > 0 &&
        start.range.end_ns != query->range.end_ns)
        return walk_summarise(trace, query);
    summary.range = query_range(query, trace);
    return summary;
}

/* Samples divide a measured time, so a part is the more certain the more of them it has. One sample
 * stays in doubt, since the rest may have had none by chance. */
static int64_t variance_of_part(int64_t part_us2, int64_t all_us2, uint64_t samples)
{
    double part = (double)part_us2, all = fmax((double)all_us2, 1);

    return all_us2 == 0
               ? part_us2
               : llround(fmin(part, fmax(part * (1 - part / all), all / (double)MAX(samples, 1))));
}

double walk_share_error(const struct walk_summary *summary, struct duration time, int64_t base_ns)
{
    struct duration all = summary->errors;
    double share = fmin((double)time.wall_ns / (double)MAX(base_ns, 1), 1);
    bool is_base_a_sum =
        base_ns == summary->cpu_ns || summary->threads - summary->idle_threads <= summary->runs;

    if (summary->is_under)
        return (double)duration_error_ns(time) / (double)base_ns;
    time.variance_us2 =
        variance_of_part(duration_cpu(time).variance_us2, duration_cpu(all).variance_us2,
                         summary->samples) +
        variance_of_part(time.wait_variance_us2, all.wait_variance_us2, summary->samples);
    /* An error of the part is then one of the base too, and so is that of the rest. */
    if (is_base_a_sum)
        time.cpu_error_ps = llround((1 - share) * (double)time.cpu_error_ps +
                                    share * (double)MAX(all.cpu_error_ps - time.cpu_error_ps, 0));
    return (double)duration_error_ns(time) / (double)base_ns;
}
