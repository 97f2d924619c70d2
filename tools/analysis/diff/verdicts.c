#include "analysis/diff/verdicts.h"

static const double SIGNIFICANCE = 0.05;
/* Stricter, since a row whose waiting is wrongly thought to have changed is judged by noise. */
static const double WAITING_SIGNIFICANCE = 0.005;
/* Runs of one batch resemble each other, so a change between batches must also exceed their
 * spread, by this factor. */
static const double SPREADS_BETWEEN_BATCHES = 1.5;
/* Below this part of its time on the CPU in every run, a row is blocked rather than preempted. */
static const double BLOCKED_CPU_FRACTION = 0.2;

bool verdict_presume(struct diff_row *row)
{
    row->p_value = row->effect = row->low = row->high = row->cautious_effect = NAN;
    if (!row->sides[SIDE_BEFORE].function != !row->sides[SIDE_AFTER].function)
        row->verdict = row->sides[SIDE_AFTER].function ? VERDICT_NEW : VERDICT_REMOVED;
    return row->matters && row->verdict == VERDICT_UNTESTED;
}

void verdict_close(struct diff_row *row)
{
    if (row->verdict == VERDICT_UNTESTED && !row->matters)
        row->verdict = VERDICT_SAME;
}

/* One figure of one row, from before to after. */
struct measurement {
    struct change change;
    double least_p_value; /* That so many runs could give. */
    double spread;        /* Of the side that varies more, as a fraction of its median. */
    double largest;       /* Of any run. */
    double hidden;        /* A larger change that waiting may have hidden, or NAN. */
};

static struct change compare_turns(const GArray *turns, double *const values[SIDES])
{
    g_autofree double *before = g_new(double, turns->len);
    g_autofree double *after = g_new(double, turns->len);

    for (guint i = 0; i < turns->len; i++) {
        const struct turn *turn = &g_array_index(turns, struct turn, i);

        before[i] = values[SIDE_BEFORE][turn->runs[SIDE_BEFORE]];
        after[i] = values[SIDE_AFTER][turn->runs[SIDE_AFTER]];
    }
    return compare_pairs(before, after, turns->len);
}

/* Neighbours tell more when the machine drifts, and whole sides when single runs are disturbed.
 * Two tests are two chances of a false alarm, which doubles the p-value. */
static struct change combine(struct change groups, struct change turns)
{
    struct change best = turns.high - turns.low < groups.high - groups.low ? turns : groups;

    best.p_value = fmin(2 * fmin(groups.p_value, turns.p_value), 1);
    return best;
}

static double relative_spread(struct series series)
{
    double median = series_quantile(series, 0.5);

    return median > 0 ? series_spread(series) / median : 0;
}

static struct measurement measure(const struct test_context *context, double *const values[SIDES])
{
    GArray *const *runs = context->samples->runs;
    g_auto(Series) before = series_of(values[SIDE_BEFORE], runs[SIDE_BEFORE]->len);
    g_auto(Series) after = series_of(values[SIDE_AFTER], runs[SIDE_AFTER]->len);
    struct change change = compare_groups(before, after);

    if (drift_took_turns(context->drift))
        change = combine(change, compare_turns(context->drift->turns, values));
    return (struct measurement){change, rank_test_floor(before.count, after.count),
                                fmax(relative_spread(before), relative_spread(after)),
                                fmax(series_quantile(before, 1), series_quantile(after, 1)), NAN};
}

static struct measurement measure_metric(const struct test_context *context, uint32_t number,
                                         int metric)
{
    g_autofree double *before = samples_values(context->samples, SIDE_BEFORE, number, metric);
    g_autofree double *after = samples_values(context->samples, SIDE_AFTER, number, metric);

    return measure(context, (double *[]){before, after});
}

static double *cpu_fractions(const struct samples *samples, enum side side,
                             const struct candidate *candidate)
{
    double *fractions =
        samples_values(samples, side, candidate->number, candidate->metric | METRIC_CPU);
    g_autofree double *walls = samples_values(samples, side, candidate->number, candidate->metric);

    for (guint i = 0; i < samples->runs[side]->len; i++)
        fractions[i] /= walls[i];
    return fractions;
}

static bool is_within_spread(const struct test_context *context, struct measurement measured)
{
    double rise = fmax(measured.change.estimate, 1 / (1 + measured.change.estimate) - 1);

    return !drift_took_turns(context->drift) && rise <= SPREADS_BETWEEN_BATCHES * measured.spread;
}

static struct measurement measure_cpu_fraction(const struct test_context *context,
                                               const struct candidate *candidate)
{
    g_autofree double *before = cpu_fractions(context->samples, SIDE_BEFORE, candidate);
    g_autofree double *after = cpu_fractions(context->samples, SIDE_AFTER, candidate);

    return measure(context, (double *[]){before, after});
}

/* Few runs cannot reach the significance, so for them the least that they can reach must do. */
static bool has_changed(const struct test_context *context, struct measurement fraction)
{
    return fraction.change.p_value < fmax(WAITING_SIGNIFICANCE, 3 * fraction.least_p_value) &&
           !is_within_spread(context, fraction);
}

static struct duration time_before(const struct candidate *candidate)
{
    const struct profile_sums *sums = &candidate->row->sides[SIDE_BEFORE].sums;

    return metric_time(candidate->metric, sums->self, sums->total);
}

/* What is left of a row's waiting in each run, if all the run's waiting for a core was the row's.
 */
static double *blocked_times(const struct samples *samples, enum side side,
                             const struct candidate *candidate)
{
    double *times = samples_values(samples, side, candidate->number, candidate->metric);
    g_autofree double *cpus =
        samples_values(samples, side, candidate->number, candidate->metric | METRIC_CPU);
    g_autofree double *calls = samples_values(samples, side, candidate->number, METRIC_CALLS);

    for (guint i = 0; i < samples->runs[side]->len; i++) {
        double runnable_ns = (double)samples_run(samples, side, i)->summary.runnable_ns /
                             (candidate->metric & METRIC_PER_CALL ? fmax(calls[i], 1) : 1);

        times[i] -= fmin(cpus[i] + runnable_ns, times[i]);
    }
    return times;
}

/* A proven rise in the time that a row is blocked, as a fraction of its time without preemption.
 * Otherwise 0. Preemption can be erratic enough to hide it in the wall time. */
static double rise_in_blocking(const struct test_context *context,
                               const struct candidate *candidate)
{
    const struct samples *samples = context->samples;
    g_autofree double *before = blocked_times(samples, SIDE_BEFORE, candidate);
    g_autofree double *after = blocked_times(samples, SIDE_AFTER, candidate);
    double blocked = median_of(before, samples->runs[SIDE_BEFORE]->len);
    double rise = median_of(after, samples->runs[SIDE_AFTER]->len) - blocked;
    double cpu =
        samples_median(samples, SIDE_BEFORE, candidate->number, candidate->metric | METRIC_CPU);

    return rise > 0 && has_changed(context, measure(context, (double *[]){before, after}))
               ? rise / fmax(cpu + blocked, 1)
               : 0;
}

/* On a busy machine, work waits for a core: in proportion to its CPU time, but erratically. So as
 * long as a row spends the same part of its time on the CPU, CPU time is the better measure of the
 * change in its wall time. */
static struct measurement measure_row(const struct test_context *context,
                                      const struct candidate *candidate)
{
    struct measurement asked = measure_metric(context, candidate->number, candidate->metric);

    if (!context->has_cpu_time || candidate->metric & (METRIC_CPU | METRIC_SHARE))
        return asked;

    struct measurement fraction = measure_cpu_fraction(context, candidate);
    if (fraction.largest < BLOCKED_CPU_FRACTION || isnan(fraction.change.estimate))
        return asked;

    struct measurement cpu =
        measure_metric(context, candidate->number, candidate->metric | METRIC_CPU);
    double blocking = context->drift->was_busy ? rise_in_blocking(context, candidate) : 0;

    candidate->row->is_by_cpu = context->drift->was_busy && !has_changed(context, fraction) &&
                                blocking <= context->min_effect;
    if (candidate->row->is_by_cpu)
        return cpu;

    /* The change in CPU time may be the true one, if the runs before happened to wait more. */
    struct duration time = time_before(candidate);
    double own_ns = (double)time.wall_ns - fmin((double)time.wait_ns, context->drift->runnable_ns);
    asked.hidden =
        fmin(cpu.change.estimate, (1 + asked.change.high) * (double)time.wall_ns / own_ns - 1);
    /* Work that was turned into sleep is no rise. */
    if (blocking > 0)
        asked.hidden = fmax(asked.hidden, blocking + fmin(cpu.change.estimate, 0));
    return asked;
}

/* Counts are exact, so they can vouch for a change that the times are too rough to prove. */
static bool calls_confirm(const struct test_context *context, const struct candidate *candidate)
{
    double before = (double)candidate->row->sides[SIDE_BEFORE].sums.calls;
    double after = (double)candidate->row->sides[SIDE_AFTER].sums.calls;

    return !(candidate->metric & METRIC_PER_CALL) &&
           (candidate->row->effect > 0 ? after - before : before - after) >
               context->min_effect * before;
}

/* The part of the measured time that the machine's speed acts on. A share has that speed above and
 * below the line. */
static double part_that_drifts(const struct candidate *candidate)
{
    struct duration time = time_before(candidate);

    if (candidate->metric & METRIC_SHARE)
        return 0;
    return candidate->row->is_by_cpu ? 1
                                     : (double)duration_cpu_ns(time) / (double)MAX(time.wall_ns, 1);
}

static bool may_be_drift(const struct test_context *context, const struct candidate *candidate,
                         struct measurement measured)
{
    const struct drift *drift = context->drift;
    double effect = candidate->row->effect, part = part_that_drifts(candidate);

    return (!drift->is_given && is_within_spread(context, measured)) ||
           fabs(effect - CLAMP(effect, part * drift->low, part * drift->high)) <=
               context->min_effect;
}

static enum doubt find_doubt(const struct test_context *context, const struct candidate *candidate,
                             struct measurement measured)
{
    const struct diff_row *row = candidate->row;
    double before =
        samples_median(context->samples, SIDE_BEFORE, candidate->number,
                       row->is_by_cpu ? candidate->metric | METRIC_CPU : candidate->metric);
    double size = isfinite(row->effect) ? fabs(row->effect) * before : diff_change(row);

    if (row->p_value > SIGNIFICANCE)
        return DOUBT_NOISE;
    if (calls_confirm(context, candidate))
        return DOUBT_NONE;
    if (candidate->error > 0 && size <= candidate->error)
        return DOUBT_HOOKS;
    return may_be_drift(context, candidate, measured) ? DOUBT_DRIFT : DOUBT_NONE;
}

/* Halfway to the top of the interval is about one standard error. The machine may also have hidden
 * a change, by being less busy or faster for the runs after. */
static double cautious_effect(const struct test_context *context, const struct candidate *candidate,
                              struct measurement measured)
{
    double effect = fmax((measured.change.estimate + measured.change.high) / 2, measured.hidden);
    double drift = context->drift->is_given ? 0 : part_that_drifts(candidate) * context->drift->low;

    return (effect - drift) / (1 + drift);
}

static void conclude(const struct test_context *context, const struct candidate *candidate,
                     struct measurement measured, double p_value)
{
    struct diff_row *row = candidate->row;

    /* A time per call is missing from the runs that made no call. */
    if (measured.least_p_value > SIGNIFICANCE)
        return;
    row->p_value = p_value;
    row->effect = measured.change.estimate;
    row->low = measured.change.low;
    row->high = measured.change.high;
    row->cautious_effect = cautious_effect(context, candidate, measured);
    row->verdict = VERDICT_SAME;
    if (fabs(row->effect) <= context->min_effect)
        return;
    row->doubt = find_doubt(context, candidate, measured);
    if (row->doubt == DOUBT_NONE)
        row->verdict = row->effect > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

bool verdicts_reach(const struct test_context *context, const GArray *candidates,
                    guint *runs_needed)
{
    const struct candidate *all = (const struct candidate *)candidates->data;
    GArray *const *runs = context->samples->runs;
    guint count = candidates->len;
    g_autofree struct measurement *measured = g_new(struct measurement, count);
    g_autofree double *p_values = g_new(double, count);

    /* Advice allows for the second test of runs that take turns, so that it is always enough. */
    for (*runs_needed = 1;
         rank_test_floor(*runs_needed, *runs_needed) > SIGNIFICANCE / MAX(2 * count, 2);)
        ++*runs_needed;
    if (rank_test_floor(runs[SIDE_BEFORE]->len, runs[SIDE_AFTER]->len) >
        SIGNIFICANCE / MAX(count, 2))
        return false;

    for (guint i = 0; i < count; i++) {
        measured[i] = measure_row(context, &all[i]);
        p_values[i] = measured[i].change.p_value;
    }
    correct_p_values(p_values, count);
    for (guint i = 0; i < count; i++)
        conclude(context, &all[i], measured[i], p_values[i]);
    return true;
}
