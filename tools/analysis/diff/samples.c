#include "analysis/diff/samples.h"

#include <math.h>

static void clear_run(void *run)
{
    g_array_unref(((struct sampled_run *)run)->samples);
}

void samples_init(struct samples *samples)
{
    for (enum side side = 0; side < SIDES; side++) {
        samples->runs[side] = g_array_new(FALSE, FALSE, sizeof(struct sampled_run));
        g_array_set_clear_func(samples->runs[side], clear_run);
    }
}

void samples_clear(struct samples *samples)
{
    g_array_unref(samples->runs[SIDE_BEFORE]);
    g_array_unref(samples->runs[SIDE_AFTER]);
}

struct sampled_run *samples_add_run(struct samples *samples, enum side side,
                                    struct walk_summary summary)
{
    struct sampled_run run = {.samples = g_array_new(FALSE, TRUE, sizeof(struct sample)),
                              .summary = summary};

    return samples_run(samples, side, g_array_append_val(samples->runs[side], run)->len - 1);
}

void sampled_run_add(struct sampled_run *run, uint32_t row, struct sample more)
{
    if (row >= run->samples->len)
        g_array_set_size(run->samples, row + 1);

    struct sample *sample = &g_array_index(run->samples, struct sample, row);
    sample->calls += more.calls;
    duration_add(&sample->self, more.self);
    duration_add(&sample->total, more.total);
    sample->idle_self_ns += more.idle_self_ns;
    sample->idle_total_ns += more.idle_total_ns;
}

struct sample sampled_run_get(const struct sampled_run *run, uint32_t row)
{
    return row < run->samples->len ? g_array_index(run->samples, struct sample, row)
                                   : (struct sample){0};
}

static double run_value(const struct sampled_run *run, uint32_t row, int metric)
{
    struct sample sample = sampled_run_get(run, row);
    double time_ns = (double)metric_time(metric, sample.self, sample.total).wall_ns;

    switch (metric_form(metric)) {
    case METRIC_CALLS:
        return (double)sample.calls;
    case METRIC_SHARE:
        return time_ns / metric_share_base(metric, &run->summary);
    case METRIC_PER_CALL:
        /* A call that began before the range has time, but is not counted. */
        return sample.calls || sample.total.wall_ns ? time_ns / (double)MAX(sample.calls, 1) : NAN;
    default:
        return time_ns;
    }
}

double *samples_values(const struct samples *samples, enum side side, uint32_t row, int metric)
{
    double *values = g_new(double, samples->runs[side]->len);

    for (guint i = 0; i < samples->runs[side]->len; i++)
        values[i] = run_value(samples_run(samples, side, i), row, metric);
    return values;
}

double samples_median(const struct samples *samples, enum side side, uint32_t row, int metric)
{
    g_autofree double *values = samples_values(samples, side, row, metric);
    return median_of(values, samples->runs[side]->len);
}

static int64_t median_field(const struct samples *samples, enum side side, uint32_t row,
                            size_t offset)
{
    guint count = samples->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        struct sample sample = sampled_run_get(samples_run(samples, side, i), row);

        values[i] = (double)G_STRUCT_MEMBER(int64_t, &sample, offset);
    }
    return llround(median_of(values, count));
}

static struct duration median_time(const struct samples *samples, enum side side, uint32_t row,
                                   int metric)
{
    size_t time =
        metric & METRIC_TOTAL ? offsetof(struct sample, total) : offsetof(struct sample, self);
    int64_t wall_ns = llround(samples_median(samples, side, row, metric));
    int64_t cpu_ns = llround(samples_median(samples, side, row, metric | METRIC_CPU));

    return (struct duration){
        wall_ns, wall_ns - cpu_ns,
        median_field(samples, side, row, time + offsetof(struct duration, cpu_error_ps)),
        median_field(samples, side, row, time + offsetof(struct duration, wait_error_ns)),
        median_field(samples, side, row, time + offsetof(struct duration, variance_us2))};
}

void samples_summarise(const struct samples *samples, uint32_t row, int metric,
                       struct diff_side *sides)
{
    for (enum side side = 0; side < SIDES; side++) {
        struct profile_sums *sums = &sides[side].sums;

        sums->calls = (uint64_t)llround(samples_median(samples, side, row, METRIC_CALLS));
        sums->self = median_time(samples, side, row, 0);
        sums->total = median_time(samples, side, row, METRIC_TOTAL);
        sums->idle_self_ns =
            median_field(samples, side, row, offsetof(struct sample, idle_self_ns));
        sums->idle_total_ns =
            median_field(samples, side, row, offsetof(struct sample, idle_total_ns));
        sides[side].value = samples_median(samples, side, row, metric);
    }
}

void samples_median_summary(const struct samples *samples, enum side side,
                            struct walk_summary *summary)
{
    static const size_t fields[] = {
        offsetof(struct walk_summary, elapsed_ns),    offsetof(struct walk_summary, overhead_ns),
        offsetof(struct walk_summary, share_base_ns), offsetof(struct walk_summary, cost_ps),
        offsetof(struct walk_summary, cost_error_ps), offsetof(struct walk_summary, cpu_ns),
        offsetof(struct walk_summary, hooks_ns),      offsetof(struct walk_summary, idle_ns),
        offsetof(struct walk_summary, runnable_ns)};
    guint count = samples->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        for (guint j = 0; j < count; j++)
            values[j] = (double)G_STRUCT_MEMBER(int64_t, &samples_run(samples, side, j)->summary,
                                                fields[i]);
        G_STRUCT_MEMBER(int64_t, summary, fields[i]) = llround(median_of(values, count));
    }
}
