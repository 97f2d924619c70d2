#include "analysis/diff/diff_private.h"
#include "dwell/compare.h"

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

/* Where new functions replace less than this share of the program, they are measured against it. */
static const double REPLACED_SHARE_MIN = 0.1;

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
        offsetof(struct walk_summary, elapsed_ns), offsetof(struct walk_summary, overhead_ns),
        offsetof(struct walk_summary, share_base_ns), offsetof(struct walk_summary, cost_ps),
        offsetof(struct walk_summary, cost_error_ps)};
    struct walk_summary *summary = &diff->sides[side].summary;

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        G_STRUCT_MEMBER(int64_t, summary, fields[i]) =
            median_field(&diff->private->samples, side, fields[i]);
}

/* Samples by function id, and returns the profile_sums of all runs by the same. Functions that the
 * query omits are sampled too, as witnesses of the machine's drift. */
static GArray *sample_side(struct diff *diff, enum side side)
{
    struct diff_trace *own = &diff->sides[side];
    GArray *sums = g_array_new(FALSE, TRUE, sizeof(struct profile_sums));
    struct query query = *diff->private->query;

    query.functions = query.modules = NULL;
    own->runs = g_ptr_array_new();
    for (guint i = 0; i < own->trace->runs->len; i++) {
        struct run *run = own->trace->runs->pdata[i];
        g_autoptr(Profile) profile = profile_create(own->trace, run, &query, ROWS_BY_FUNCTION);

        if (profile->rows->len == 0)
            continue;

        struct sampled_run *sampled =
            samples_add_run(&diff->private->samples, side, profile->summary);
        g_ptr_array_add(own->runs, run);
        own->summary.runs++;
        own->summary.processes += profile->summary.processes;
        own->summary.threads += profile->summary.threads;
        g_array_set_size(sums, trace_function_count(own->trace));
        for (guint j = 0; j < profile->rows->len; j++) {
            const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, j);
            struct sample sample = {row->sums.calls, row->sums.self, row->sums.total};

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

/* Makes `sum` a row of its own under `number`. Where time per call is what counts, it is the time
 * for as many calls as there were before. */
static void sum_rows(struct diff *diff, bool (*includes)(const struct diff_row *),
                     struct diff_row *sum, uint32_t number)
{
    struct diff_private *private = diff->private;
    bool is_per_call = metric_form(diff->options.metric) == METRIC_PER_CALL;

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
                                                  : 1 / private->drift.workload;

                sample.self.wall_ns = llround((double)sample.self.wall_ns * scale);
                sample.self.wait_ns = llround((double)sample.self.wait_ns * scale);
                sample.total = sample.self;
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

static double error_of(const struct diff *diff, const struct diff_row *row, enum side side,
                       int metric)
{
    const struct walk_summary *summary = &diff->sides[side].summary;
    struct profile profile = {.summary = *summary, .is_raw = diff->private->query->raw};
    struct profile_row own = {.sums = row->sides[side].sums};
    double error_ns = (double)profile_row_error_ns(&profile, &own);

    switch (metric_form(metric)) {
    case METRIC_CALLS:
        return 0;
    case METRIC_SHARE:
        return error_ns / (double)MAX(summary->share_base_ns, 1);
    case METRIC_PER_CALL:
        return error_ns / (double)MAX(own.sums.calls, 1);
    default:
        return error_ns;
    }
}

void diff_nominate(const struct diff *diff, GArray *candidates, struct diff_row *row,
                   uint32_t number, int metric)
{
    struct candidate candidate = {
        row, number, metric,
        fmax(error_of(diff, row, SIDE_BEFORE, metric), error_of(diff, row, SIDE_AFTER, metric))};

    g_array_append_val(candidates, candidate);
}

/* Many threads that wait side by side must not make the one that works look small. */
static void find_least(struct diff *diff, uint32_t whole)
{
    int metric = diff->options.metric;

    for (enum side side = 0; side < SIDES; side++) {
        double all = samples_median(&diff->private->samples, side, whole,
                                    metric == METRIC_CALLS ? metric : metric & METRIC_CPU);

        if (metric != METRIC_CALLS)
            all = MIN(all, (double)diff->sides[side].summary.share_base_ns);
        diff->private->least[side] = all * diff->options.min_share;
    }
}

/* Tests one sum of rows, by itself. */
static void judge_sum(struct diff *diff, const struct court *court, struct diff_row *sum,
                      uint32_t number)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    guint runs_needed;

    if (verdict_presume(sum, metric_of_sums(diff), diff->private->least))
        diff_nominate(diff, candidates, sum, number, metric_of_sums(diff));
    if (diff->is_tested && verdicts_reach(court, candidates, &runs_needed))
        verdict_close(sum);
}

static void judge(struct diff *diff)
{
    struct diff_private *private = diff->private;
    struct court court = {&private->samples, private->drift, diff->options.min_effect};
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct diff_row *rows = (struct diff_row *)diff->rows->data;
    uint32_t count = diff->rows->len;

    sum_rows(diff, is_present, &diff->whole, count);
    find_least(diff, count);
    for (uint32_t i = 0; i < count; i++) {
        if (verdict_presume(&rows[i], diff->options.metric, private->least))
            diff_nominate(diff, candidates, &rows[i], i, diff->options.metric);
    }
    diff->is_tested = verdicts_reach(&court, candidates, &diff->runs_needed);
    for (uint32_t i = 0; diff->is_tested && i < count; i++)
        verdict_close(&rows[i]);
    judge_sum(diff, &court, &diff->whole, count);
    sum_rows(diff, is_replaced, &diff->replaced, count + 1);
    judge_sum(diff, &court, &diff->replaced, count + 1);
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
    private->drift = drift_estimate(&private->samples, diff->rows->len, options);
    diff->drift = private->drift.common - 1;
    diff->crowding =
        fmax(private->drift.crowding[SIDE_BEFORE], private->drift.crowding[SIDE_AFTER]);
    diff->drift_limit = private->drift.limit - 1;
    diff->drift_was_removed = private->drift.removed != 1 && !(diff->options.metric & METRIC_SHARE);
    judge(diff);
    sort_rows(diff);
    return diff;
}

void diff_destroy(struct diff *diff)
{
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

double diff_replaced_growth(const struct diff *diff)
{
    const struct diff_row *row = &diff->replaced;
    double before = row->sides[SIDE_BEFORE].value;
    double growth = isfinite(row->effect) ? row->effect * before : diff_change(row);

    return growth / MAX(before, REPLACED_SHARE_MIN * diff->whole.sides[SIDE_BEFORE].value);
}
