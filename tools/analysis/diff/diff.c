#include "analysis/diff/diff_private.h"
#include "common/base/compare.h"

#include <float.h>
#include <math.h>

const char *const side_names[] = {"before", "after", NULL};
const char *const metric_names[] = {"self",
                                    "total",
                                    "self-cpu",
                                    "total-cpu",
                                    "self-per-call",
                                    "total-per-call",
                                    "self-cpu-per-call",
                                    "total-cpu-per-call",
                                    "self-share",
                                    "total-share",
                                    "self-cpu-share",
                                    "total-cpu-share",
                                    "calls",
                                    NULL};
const char *const verdict_names[] = {"untested", "same",    "slower", "faster",
                                     "new",      "removed", NULL};
const char *const doubt_names[] = {NULL, "noise", "drift", "hooks"};

/* In a program that all but sleeps, a few microseconds of CPU time are not a large share. */
static const double ALL_CPU_NS_MIN = 1e6;

static int64_t median_field(const struct samples *samples, enum side side, size_t offset)
{
    guint count = samples->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++)
        values[i] =
            (double)G_STRUCT_MEMBER(int64_t, &samples_run(samples, side, i)->summary, offset);
    return llround(median_of(values, count));
}

static void summarise_side(struct diff *diff, enum side side)
{
    static const size_t fields[] = {
        offsetof(struct walk_summary, elapsed_ns),    offsetof(struct walk_summary, overhead_ns),
        offsetof(struct walk_summary, share_base_ns), offsetof(struct walk_summary, cost_ps),
        offsetof(struct walk_summary, cost_error_ps), offsetof(struct walk_summary, cpu_ns),
        offsetof(struct walk_summary, hooks_ns),      offsetof(struct walk_summary, idle_ns),
        offsetof(struct walk_summary, runnable_ns)};
    struct walk_summary *summary = &diff->sides[side].summary;

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        G_STRUCT_MEMBER(int64_t, summary, fields[i]) =
            median_field(&diff->private->samples, side, fields[i]);
}

/* Samples by function id, and returns the profile_sums of all runs by the same. Functions that the
 * query omits are sampled too, for find_workload(). */
static GArray *sample_side(struct diff *diff, enum side side)
{
    struct diff_trace *own = &diff->sides[side];
    GArray *sums = g_array_new(FALSE, TRUE, sizeof(struct profile_sums));
    struct query query = *diff->private->query;

    query.functions = query.modules = NULL;
    own->runs = g_ptr_array_new();
    own->summary.is_raw = query.raw;
    for (guint i = 0; i < own->trace->runs->len; i++) {
        struct run *run = own->trace->runs->pdata[i];
        g_autoptr(Profile) profile = profile_create(own->trace, run, &query, ROWS_BY_FUNCTION);

        if (profile->rows->len == 0)
            continue;

        struct sampled_run *sampled =
            samples_add_run(&diff->private->samples, side, profile->summary);
        sampled->realtime = (struct span){run->realtime_ns,
                                          run->realtime_ns + run->span.end_ns - run->span.start_ns};
        g_ptr_array_add(own->runs, run);
        own->summary.runs++;
        own->summary.processes += profile->summary.processes;
        own->summary.threads += profile->summary.threads;
        own->summary.idle_threads += profile->summary.idle_threads;
        g_array_set_size(sums, trace_function_count(own->trace));
        for (guint j = 0; j < profile->rows->len; j++) {
            const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, j);
            struct sample sample = {row->sums.calls, row->sums.self, row->sums.total,
                                    row->sums.idle_self_ns, row->sums.idle_total_ns};

            sampled_run_add(sampled, row->function->id, sample);
            profile_sums_add(&g_array_index(sums, struct profile_sums, row->function->id),
                             &row->sums);
        }
    }
    summarise_side(diff, side);
    return sums;
}

static void renumber_samples(struct diff_private *private, enum side side)
{
    for (guint i = 0; i < private->samples.runs[side]->len; i++) {
        struct sampled_run *run = samples_run(&private->samples, side, i);
        g_autoptr(GArray) by_function = run->samples;

        run->samples = g_array_new(FALSE, TRUE, sizeof(struct sample));
        for (uint32_t id = 1; id < by_function->len; id++) {
            sampled_run_add(run, pairing_find(&private->pairing, side, id),
                            g_array_index(by_function, struct sample, id));
        }
    }
}

static uint64_t mean_count(uint64_t sum, guint runs)
{
    return (sum + runs - 1) / runs;
}

/* What is not sampled run by run is a mean. Of clones, the first by name stands for all. */
static void fill_side(struct diff *diff, enum side side, const GArray *sums)
{
    struct trace *trace = diff->sides[side].trace;
    guint runs = diff->sides[side].runs->len;

    for (uint32_t id = 1; id < sums->len; id++) {
        const struct profile_sums *all = &g_array_index(sums, struct profile_sums, id);
        const struct function *function = trace_function(trace, id);
        uint32_t number = pairing_find(&diff->private->pairing, side, id);
        struct diff_side *own = &g_array_index(diff->rows, struct diff_row, number).sides[side];

        if (profile_sums_are_empty(all))
            continue;
        if (!own->function || function_compare(trace, function, own->function) < 0)
            own->function = function;
        own->sums.calls_made += mean_count(all->calls_made, runs);
        own->sums.estimated_calls += mean_count(all->estimated_calls, runs);
        own->sums.user_ticks += mean_count(all->user_ticks, runs);
        own->sums.system_ticks += mean_count(all->system_ticks, runs);
    }
}

static bool is_shown(const struct diff *diff, const struct diff_row *row)
{
    bool shown = false;

    for (enum side side = 0; side < SIDES; side++) {
        const struct function *function = row->sides[side].function;

        shown |= function && query_visibility(diff->private->query, diff->sides[side].trace,
                                              function) == VISIBILITY_SHOWN;
    }
    return shown;
}

/* Sums of rows are in self time, which adds up. */
static int metric_of_sums(const struct diff *diff)
{
    int metric = diff->options.metric & ~METRIC_TOTAL;

    return metric_form(metric) == METRIC_PER_CALL ? metric & ~METRIC_PER_CALL : metric;
}

/* How much more often the larger functions are called after than before. */
static double find_workload(const struct diff *diff)
{
    const struct samples *samples = &diff->private->samples;
    double least_ns = diff->options.min_share * (double)diff->sides[SIDE_BEFORE].summary.cpu_ns;
    g_autofree double *factors = g_new(double, diff->rows->len);
    guint count = 0;

    for (uint32_t i = 1; i < diff->rows->len; i++) {
        double before = samples_median(samples, SIDE_BEFORE, i, METRIC_CALLS);
        double after = samples_median(samples, SIDE_AFTER, i, METRIC_CALLS);

        if (before > 0 && after > 0 &&
            samples_median(samples, SIDE_BEFORE, i, METRIC_CPU) >= least_ns)
            factors[count++] = after / before;
    }
    return count > 0 ? median_of(factors, count) : 1;
}

/* How much longer the program takes after than before, at times when all its threads are idle.
 * That is a delay, unlike waiting beside work. Only what exceeds the runs' spread counts. */
static int64_t find_idle_delay_ns(const struct samples *samples)
{
    double idle_ns[SIDES], elapsed_ns[SIDES];

    for (enum side side = 0; side < SIDES; side++) {
        guint count = samples->runs[side]->len;
        g_autofree double *idle = g_new(double, count), *elapsed = g_new(double, count);
        double quantile = side == SIDE_BEFORE ? 0.75 : 0.25;

        for (guint i = 0; i < count; i++) {
            const struct walk_summary *summary = &samples_run(samples, side, i)->summary;

            elapsed[i] = (double)walk_untraced_elapsed_ns(summary);
            idle[i] = elapsed[i] - (double)summary->share_base_ns;
        }

        g_auto(Series) sorted_idle = series_of(idle, count);
        g_auto(Series) sorted_elapsed = series_of(elapsed, count);
        idle_ns[side] = series_quantile(sorted_idle, quantile);
        elapsed_ns[side] = series_quantile(sorted_elapsed, quantile);
    }
    return llround(fmax(0, fmin(idle_ns[SIDE_AFTER] - idle_ns[SIDE_BEFORE],
                                elapsed_ns[SIDE_AFTER] - elapsed_ns[SIDE_BEFORE])));
}

/* Of the runs with the most idle threads, the first. */
static const struct sampled_run *find_idlest_run(const struct samples *samples)
{
    const struct sampled_run *idlest = NULL;

    for (enum side side = 0; side < SIDES; side++) {
        for (guint i = 0; i < samples->runs[side]->len; i++) {
            const struct sampled_run *run = samples_run(samples, side, i);

            if (!idlest || run->summary.idle_threads > idlest->summary.idle_threads)
                idlest = run;
        }
    }
    return idlest;
}

/* A thread may be just idle in one run and just not in another. Its waiting must be left out of
 * both, so a run with fewer idle threads loses the same part of a row's waiting as the idlest. */
static int64_t idle_wait_ns(const struct sampled_run *run, const struct sampled_run *idlest,
                            uint32_t row)
{
    struct sample own = sampled_run_get(run, row), model = sampled_run_get(idlest, row);
    double part = (double)model.idle_self_ns / (double)MAX(model.self.wait_ns, 1);

    if (run->summary.idle_threads == idlest->summary.idle_threads)
        return own.idle_self_ns;
    return MAX(own.idle_self_ns, llround(part * (double)own.self.wait_ns));
}

/* Makes `sum` a row of its own under `number`. Where time per call is what counts, it is the time
 * for as many calls as there were before. */
static void sum_rows(struct diff *diff, bool (*includes)(const struct diff_row *),
                     struct diff_row *sum, uint32_t number)
{
    struct diff_private *private = diff->private;
    bool is_per_call = metric_form(diff->options.metric) == METRIC_PER_CALL;
    double workload = is_per_call ? find_workload(diff) : 1;
    const struct sampled_run *idlest = find_idlest_run(&private->samples);
    int64_t delay_ns = find_idle_delay_ns(&private->samples);
    /* How much of that each run has in the sum so far. */
    g_autofree int64_t *delays_ns = g_new0(int64_t, private->samples.runs[SIDE_AFTER]->len);

    for (uint32_t i = 0; i < diff->rows->len; i++) {
        const struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);
        double calls_before = (double)row->sides[SIDE_BEFORE].sums.calls;

        for (enum side side = 0; includes(row) && side < SIDES; side++) {
            sum->sides[side].sums.calls_made += row->sides[side].sums.calls_made;
            for (guint j = 0; j < private->samples.runs[side]->len; j++) {
                struct sampled_run *run = samples_run(&private->samples, side, j);
                struct sample sample = sampled_run_get(run, i);
                double scale = !is_per_call || sample.calls == 0 ? 1
                               : calls_before > 0 ? calls_before / (double)sample.calls
                                                  : 1 / workload;
                int64_t idle_ns = idle_wait_ns(run, idlest, i);

                /* More calls may explain a delay, which time per call must not show. */
                if (side == SIDE_AFTER && (!is_per_call || calls_before == 0)) {
                    int64_t counted_ns = CLAMP(delay_ns - delays_ns[j], 0, MAX(idle_ns, 0));

                    delays_ns[j] += counted_ns;
                    idle_ns -= counted_ns;
                }
                sample.self.wall_ns = llround((double)(sample.self.wall_ns - idle_ns) * scale);
                sample.self.wait_ns = llround((double)(sample.self.wait_ns - idle_ns) * scale);
                sample = (struct sample){
                    .calls = sample.calls, .self = sample.self, .total = sample.self};
                sampled_run_add(run, number, sample);
            }
        }
    }
    samples_summarise(&private->samples, number, metric_of_sums(diff), sum->sides);
}

static bool is_present(const struct diff_row *row)
{
    return row->sides[SIDE_BEFORE].function || row->sides[SIDE_AFTER].function;
}

/* Code that moved into a new function left one that is gone, or one that is faster. */
static bool is_replaced(const struct diff_row *row)
{
    return row->verdict == VERDICT_NEW || row->verdict == VERDICT_REMOVED ||
           row->verdict == VERDICT_FASTER;
}

/* The noise of the correction for the hooks. What they do to the compiler's code is alike on both
 * sides, so this is less than the distance to the untraced program. */
static double error_of(const struct diff *diff, const struct diff_row *row, enum side side,
                       int metric)
{
    const struct walk_summary *summary = &diff->sides[side].summary;
    const struct profile_sums *sums = &row->sides[side].sums;
    double hooks = summary->is_raw ? 0 : (double)(sums->calls + sums->calls_made);
    double error_ns = hooks * (double)summary->cost_error_ps / 1000;

    switch (metric_form(metric)) {
    case METRIC_CALLS:
        return 0;
    case METRIC_SHARE:
        return error_ns / metric_share_base(metric, summary);
    case METRIC_PER_CALL:
        return error_ns / (double)MAX(sums->calls, 1);
    default:
        return error_ns;
    }
}

/* Waiting must not make the function that works look small, so under a metric of wall time its
 * share of CPU time counts too. */
static double share_of(const struct diff *diff, const struct diff_row *row, int metric,
                       bool counts_idle)
{
    double share = 0;

    for (enum side side = 0; side < SIDES; side++) {
        const struct profile_sums *sums = &row->sides[side].sums;
        struct duration time = metric_time(metric, sums->self, sums->total);
        int64_t idle_ns = metric & METRIC_TOTAL ? sums->idle_total_ns : sums->idle_self_ns;
        int64_t wall_ns = time.wall_ns - (counts_idle ? 0 : MIN(idle_ns, time.wait_ns));
        double size = metric == METRIC_CALLS ? (double)sums->calls : (double)wall_ns;

        share = fmax(share, size / fmax(diff->private->all[side], 1));
        if (metric != METRIC_CALLS)
            share = fmax(share, (double)duration_cpu_ns(time) /
                                    fmax(diff->private->all_cpu_ns[side], ALL_CPU_NS_MIN));
    }
    return share;
}

void diff_nominate(const struct diff *diff, GArray *candidates, struct diff_row *row,
                   uint32_t number, int metric)
{
    struct candidate candidate = {
        row, number, metric,
        fmax(error_of(diff, row, SIDE_BEFORE, metric), error_of(diff, row, SIDE_AFTER, metric))};

    row->share = share_of(diff, row, metric, false);
    row->matters = share_of(diff, row, metric, true) >= fmax(diff->options.min_share, DBL_MIN);
    if (verdict_presume(row))
        g_array_append_val(candidates, candidate);
}

/* Threads that wait side by side count only once. */
static void find_share_bases(struct diff *diff)
{
    int metric = diff->options.metric;

    for (enum side side = 0; side < SIDES; side++) {
        const struct profile_sums *sums = &diff->whole.sides[side].sums;
        int64_t cpu_ns = duration_cpu_ns(sums->self);
        int64_t wall_ns = MIN(sums->self.wall_ns, diff->sides[side].summary.share_base_ns);

        diff->private->all_cpu_ns[side] = (double)cpu_ns;
        diff->private->all[side] = metric == METRIC_CALLS
                                       ? (double)sums->calls
                                       : (double)(metric & METRIC_CPU ? cpu_ns : wall_ns);
    }
}

struct test_context diff_test_context(const struct diff *diff, const struct samples *samples)
{
    return (struct test_context){samples, &diff->private->drift, diff->options.min_effect,
                                 diff_has_cpu_time(diff)};
}

/* It depends on the verdicts of the other rows, so it is tested by itself. */
static void judge_replaced(struct diff *diff, uint32_t number)
{
    struct test_context context = diff_test_context(diff, &diff->private->samples);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    guint runs_needed;

    sum_rows(diff, is_replaced, &diff->replaced, number);
    diff_nominate(diff, candidates, &diff->replaced, number, metric_of_sums(diff));
    if (diff->is_tested)
        verdicts_reach(&context, candidates, &runs_needed);
}

static void judge(struct diff *diff)
{
    struct test_context context = diff_test_context(diff, &diff->private->samples);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct diff_row *rows = (struct diff_row *)diff->rows->data;
    uint32_t count = diff->rows->len;

    sum_rows(diff, is_present, &diff->whole, count);
    find_share_bases(diff);
    for (uint32_t i = 0; i < count; i++)
        diff_nominate(diff, candidates, &rows[i], i, diff->options.metric);
    diff_nominate(diff, candidates, &diff->whole, count, metric_of_sums(diff));
    diff->is_tested = verdicts_reach(&context, candidates, &diff->runs_needed);
    for (uint32_t i = 0; diff->is_tested && i <= count; i++)
        verdict_close(i < count ? &rows[i] : &diff->whole);
    judge_replaced(diff, count + 1);
}

int diff_compare_rows(const void *first, const void *second, void *context)
{
    const struct diff_row *a = first, *b = second;
    const struct diff *diff = context;
    enum side side = diff_named_side(a);
    int order = COMPARE(fabs(diff_change(b)), fabs(diff_change(a)));

    order = order ? order : COMPARE(diff_named_side(b), side);
    return order ? order
                 : function_compare(diff->sides[side].trace, a->sides[side].function,
                                    b->sides[side].function);
}

/* Until it is sorted, `rows` is by pair number, and what is not shown is empty. */
static void make_rows(struct diff *diff)
{
    struct diff_private *private = diff->private;
    g_autoptr(GArray) before = sample_side(diff, SIDE_BEFORE);
    g_autoptr(GArray) after = sample_side(diff, SIDE_AFTER);

    pairing_init(&private->pairing, diff->sides[SIDE_BEFORE].trace, diff->sides[SIDE_AFTER].trace);
    g_array_set_size(diff->rows, private->pairing.count);
    for (enum side side = 0; side < SIDES; side++) {
        renumber_samples(private, side);
        fill_side(diff, side, side == SIDE_BEFORE ? before : after);
    }
    for (uint32_t i = 0; i < diff->rows->len; i++) {
        struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        if (is_shown(diff, row))
            samples_summarise(&private->samples, i, diff->options.metric, row->sides);
        else
            *row = (struct diff_row){0};
    }
}

static void sort_rows(struct diff *diff)
{
    struct diff_row *rows = (struct diff_row *)diff->rows->data;
    guint count = 0;

    for (guint i = 0; i < diff->rows->len; i++) {
        if (is_present(&rows[i]))
            rows[count++] = rows[i];
    }
    g_array_set_size(diff->rows, count);
    g_array_sort_with_data(diff->rows, diff_compare_rows, diff);
}

static void find_namesakes(struct diff *diff)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < diff->rows->len; i++) {
        struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);
        const char *name = diff_row_name(diff, row);
        struct diff_row *other = g_hash_table_lookup(by_name, name);

        if (other)
            row->has_namesake = other->has_namesake = true;
        else
            g_hash_table_insert(by_name, (char *)name, row);
    }
}

struct diff *diff_create(struct trace *before, struct trace *after, const struct query *query,
                         const struct diff_options *options)
{
    struct diff *diff = g_new0(struct diff, 1);
    struct diff_private *private = diff->private = g_new0(struct diff_private, 1);

    diff->sides[SIDE_BEFORE].trace = before;
    diff->sides[SIDE_AFTER].trace = after;
    diff->options = *options;
    if (!trace_has_wall_time(before) || !trace_has_wall_time(after))
        diff->options.metric = METRIC_CALLS;
    diff->rows = g_array_new(FALSE, TRUE, sizeof(struct diff_row));
    private->query = query;
    samples_init(&private->samples);

    make_rows(diff);
    drift_init(&private->drift, &private->samples, options->max_drift);
    diff->took_turns = drift_took_turns(&private->drift);
    diff->drift = private->drift.hooks;
    diff->drift_limit = fmax(private->drift.high, -private->drift.low);
    judge(diff);
    sort_rows(diff);
    find_namesakes(diff);
    return diff;
}

void diff_destroy(struct diff *diff)
{
    drift_clear(&diff->private->drift);
    samples_clear(&diff->private->samples);
    pairing_clear(&diff->private->pairing);
    g_free(diff->private);
    g_array_unref(diff->rows);
    g_ptr_array_unref(diff->sides[SIDE_BEFORE].runs);
    g_ptr_array_unref(diff->sides[SIDE_AFTER].runs);
    g_free(diff);
}

const char *diff_row_name(const struct diff *diff, const struct diff_row *row)
{
    enum side side = diff_named_side(row);

    return is_present(row) ? function_name(diff->sides[side].trace, row->sides[side].function)
                           : "(all)";
}

struct diff_causes diff_find_causes(const struct diff *diff, const struct diff_row *row)
{
    const struct profile_sums *old = &row->sides[SIDE_BEFORE].sums;
    const struct profile_sums *new = &row->sides[SIDE_AFTER].sums;
    struct duration before = metric_time(diff->options.metric, old->self, old->total);
    struct duration after = metric_time(diff->options.metric, new->self, new->total);
    double change_ns = (double)(after.wall_ns - before.wall_ns);
    double wait_ns = (double)(after.wait_ns - before.wait_ns);
    double calls_ns = change_ns;

    if (old->calls > 0)
        calls_ns = (double)before.wall_ns * ((double)new->calls / (double)old->calls - 1);
    return (struct diff_causes){calls_ns, change_ns - calls_ns, change_ns - wait_ns, wait_ns};
}

const struct diff_row *diff_largest_new_row(const struct diff *diff)
{
    for (guint i = 0; i < diff->rows->len; i++) {
        if (g_array_index(diff->rows, struct diff_row, i).verdict == VERDICT_NEW)
            return &g_array_index(diff->rows, struct diff_row, i);
    }
    return NULL;
}
