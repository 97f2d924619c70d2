#include "analysis/diff/drift.h"

#include <math.h>

enum {
    WITNESS_METRIC = METRIC_CPU | METRIC_PER_CALL,
    WITNESSES_FOR_PACE = 5, /* With fewer, a function would cancel its own noise. */
};

static const double WITNESS_SHARE_MIN = 0.005;
static const double SPREADS_IN_LIMIT = 3;
static const double FENCE_IN_SPREADS = 1.5;

static const double SLEEPER_WAIT_PER_CPU = 10;
static const double ERRATIC_IN_RANGES = 3;
static const double PREEMPTION_MARGIN = 2;
/* Runs are so alike that the same short function can lose a time slice in each. */
static const double TIME_SLICES_NS = 10e6;

struct witness {
    uint32_t row;
    double usual_ns[SIDES]; /* CPU time per call. */
};

static double usual_cpu_ns(const struct samples *samples, enum side side, uint32_t count)
{
    double sum_ns = 0;

    for (uint32_t row = 0; row < count; row++)
        sum_ns += samples_median(samples, side, row, METRIC_CPU);
    return sum_ns;
}

static GArray *find_witnesses(const struct samples *samples, uint32_t count)
{
    GArray *witnesses = g_array_new(FALSE, FALSE, sizeof(struct witness));
    double least_ns = WITNESS_SHARE_MIN * MIN(usual_cpu_ns(samples, SIDE_BEFORE, count),
                                              usual_cpu_ns(samples, SIDE_AFTER, count));

    for (uint32_t row = 0; row < count; row++) {
        struct witness witness = {.row = row};

        if (samples_median(samples, SIDE_BEFORE, row, METRIC_CPU) <= least_ns ||
            samples_median(samples, SIDE_AFTER, row, METRIC_CPU) <= least_ns)
            continue;
        for (enum side side = 0; side < SIDES; side++)
            witness.usual_ns[side] = samples_median(samples, side, row, WITNESS_METRIC);
        g_array_append_val(witnesses, witness);
    }
    return witnesses;
}

/* Returns how much the pace varies among the runs of the side. */
static double set_paces(struct samples *samples, enum side side, const GArray *witnesses,
                        bool may_drift)
{
    guint runs = samples->runs[side]->len;
    g_autofree double *ratios = g_new(double, witnesses->len);
    g_autofree double *paces = g_new(double, runs);

    for (guint i = 0; i < runs; i++) {
        struct sampled_run *run = samples_run(samples, side, i);

        for (guint j = 0; j < witnesses->len; j++) {
            const struct witness *witness = &g_array_index(witnesses, struct witness, j);

            ratios[j] = sampled_run_value(run, witness->row, WITNESS_METRIC, PART_AS_READ) /
                        witness->usual_ns[side];
        }
        paces[i] = median_of(ratios, witnesses->len);
        if (may_drift && witnesses->len >= WITNESSES_FOR_PACE && paces[i] > 0)
            run->pace = paces[i];
    }

    g_auto(Series) series = series_of(paces, runs);
    return series_spread(series);
}

/* The factor on `metric` from before to after, for each witness. */
static struct series find_factors(const struct samples *samples, const GArray *witnesses,
                                  int metric)
{
    g_autofree double *factors = g_new(double, witnesses->len);

    for (guint i = 0; i < witnesses->len; i++) {
        uint32_t row = g_array_index(witnesses, struct witness, i).row;
        g_auto(Series) before = samples_series(samples, SIDE_BEFORE, row, metric, PART_CPU);
        g_auto(Series) after = samples_series(samples, SIDE_AFTER, row, metric, PART_CPU);

        factors[i] = series_quantile(after, 0.5) / series_quantile(before, 0.5);
    }
    return series_of(factors, witnesses->len);
}

static double usual_hook_ps(const struct samples *samples, enum side side)
{
    guint runs = samples->runs[side]->len;
    g_autofree double *costs_ps = g_new(double, runs);

    for (guint i = 0; i < runs; i++)
        costs_ps[i] = (double)samples_run(samples, side, i)->summary.cost_ps;
    return median_of(costs_ps, runs);
}

/* The hooks are the same code on both sides, so their cost is a gauge of the machine. */
static double hook_factor(const struct samples *samples)
{
    double before_ps = usual_hook_ps(samples, SIDE_BEFORE);
    double after_ps = usual_hook_ps(samples, SIDE_AFTER);

    return before_ps > 0 && after_ps > 0 ? after_ps / before_ps : 1;
}

static void add_preemption(struct drift *drift, const struct samples *samples, enum side side,
                           const GArray *witnesses)
{
    double all_cpu_ns = 0, erratic_ns = 0;

    for (guint i = 0; i < witnesses->len; i++) {
        uint32_t row = g_array_index(witnesses, struct witness, i).row;
        g_auto(Series) waits = samples_series(samples, side, row, 0, PART_WAIT);
        double cpu_ns = samples_median(samples, side, row, METRIC_CPU);
        double low_ns = series_quantile(waits, 0.15), high_ns = series_quantile(waits, 0.85);

        if (waits.count == 0 || waits.values[0] > SLEEPER_WAIT_PER_CPU * cpu_ns)
            continue;
        all_cpu_ns += cpu_ns;
        erratic_ns += fmin(high_ns, ERRATIC_IN_RANGES * (high_ns - low_ns));
    }
    drift->preempted_ns[side] = erratic_ns;
    drift->crowding[side] = erratic_ns / fmax(all_cpu_ns, 1);
}

double drift_preemption_ns(const struct drift *drift, enum side side, double cpu_ns)
{
    return fmin(PREEMPTION_MARGIN * drift->preempted_ns[side],
                TIME_SLICES_NS + PREEMPTION_MARGIN * drift->crowding[side] * cpu_ns);
}

struct drift drift_estimate(struct samples *samples, uint32_t count,
                            const struct diff_options *options)
{
    g_autoptr(GArray) witnesses = find_witnesses(samples, count);
    bool may_drift = options->max_drift != 0;
    double unsteadiness = fmax(set_paces(samples, SIDE_BEFORE, witnesses, may_drift),
                               set_paces(samples, SIDE_AFTER, witnesses, may_drift));
    g_auto(Series) times = find_factors(samples, witnesses, WITNESS_METRIC);
    g_auto(Series) calls = find_factors(samples, witnesses, METRIC_CALLS);
    struct drift drift = DRIFT_NONE;

    if (times.count == 0)
        return drift;

    double lower = times.values[times.count / 4];
    double upper = times.values[times.count - 1 - times.count / 4];
    double fence = FENCE_IN_SPREADS * (upper - lower);
    double gauge = hook_factor(samples);

    drift.common = CLAMP(1, lower, upper);
    drift.limit = fmax(gauge, 1 / gauge) + SPREADS_IN_LIMIT * unsteadiness;
    if (!isnan(options->max_drift))
        drift.limit = 1 + options->max_drift;
    if (drift.common <= drift.limit && drift.common >= 1 / drift.limit)
        drift.removed = drift.common;
    drift.low = CLAMP(lower - fence, 1 / drift.limit, drift.removed);
    drift.high = CLAMP(upper + fence, drift.removed, drift.limit);
    for (enum side side = 0; side < SIDES && may_drift; side++)
        add_preemption(&drift, samples, side, witnesses);
    if (series_quantile(calls, 0.5) > 0)
        drift.workload = series_quantile(calls, 0.5);
    return drift;
}
