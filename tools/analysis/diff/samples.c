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
    struct sampled_run run = {g_array_new(FALSE, TRUE, sizeof(struct sample)), summary, 1};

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
}

struct sample sampled_run_get(const struct sampled_run *run, uint32_t row)
{
    return row < run->samples->len ? g_array_index(run->samples, struct sample, row)
                                   : (struct sample){0};
}

double sampled_run_value(const struct sampled_run *run, uint32_t row, int metric, enum part part)
{
    struct sample sample = sampled_run_get(run, row);
    struct duration time = metric_time(metric, sample.self, sample.total);
    double cpu_ns = part == PART_WAIT ? 0 : (double)duration_cpu_ns(time);
    double wait_ns = part == PART_CPU ? 0 : (double)time.wait_ns;
    double paced_ns = cpu_ns / (part == PART_AS_READ ? 1 : run->pace) + wait_ns;

    switch (metric_form(metric)) {
    case METRIC_CALLS:
        return part == PART_WAIT ? 0 : (double)sample.calls;
    case METRIC_SHARE:
        return (cpu_ns + wait_ns) / (double)MAX(run->summary.share_base_ns, 1);
    case METRIC_PER_CALL:
        /* A call that began before the range has time, but is not counted. */
        return sample.calls || sample.total.wall_ns ? paced_ns / (double)MAX(sample.calls, 1) : NAN;
    default:
        return paced_ns;
    }
}

struct series samples_series(const struct samples *samples, enum side side, uint32_t row,
                             int metric, enum part part)
{
    guint count = samples->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++)
        values[i] = sampled_run_value(samples_run(samples, side, i), row, metric, part);
    return series_of(values, count);
}

double samples_median(const struct samples *samples, enum side side, uint32_t row, int metric)
{
    if (samples->runs[side]->len == 1) {
        double value = sampled_run_value(samples_run(samples, side, 0), row, metric, PART_AS_READ);

        return isnan(value) ? 0 : value;
    }

    g_auto(Series) series = samples_series(samples, side, row, metric, PART_AS_READ);
    return series_quantile(series, 0.5);
}

static struct duration median_time(const struct samples *samples, enum side side, uint32_t row,
                                   int metric)
{
    int64_t wall_ns = llround(samples_median(samples, side, row, metric));
    int64_t cpu_ns = llround(samples_median(samples, side, row, metric | METRIC_CPU));

    return (struct duration){.wall_ns = wall_ns, .wait_ns = wall_ns - cpu_ns};
}

void samples_summarise(const struct samples *samples, uint32_t row, int metric,
                       struct diff_side *sides)
{
    for (enum side side = 0; side < SIDES; side++) {
        struct profile_sums *sums = &sides[side].sums;

        sums->calls = (uint64_t)llround(samples_median(samples, side, row, METRIC_CALLS));
        sums->self = median_time(samples, side, row, 0);
        sums->total = median_time(samples, side, row, METRIC_TOTAL);
        sides[side].value = samples_median(samples, side, row, metric);
    }
}
