#include "analysis/diff/verdicts.h"

/* A change counts as real if its corrected p-value is at most this. */
static const double SIGNIFICANCE = 0.05;
/* The level for deciding that a row's waiting has changed. It is stricter, because a false alarm
 * here makes the row be judged by its noisy wall time. */
static const double WAITING_SIGNIFICANCE = 0.005;
/* The tests assume independent runs, but the runs of one batch resemble each other. So a change
 * between batches must also be this many times the spread within a batch. */
static const double SPREADS_BETWEEN_BATCHES = 1.5;
/* A row that is on the CPU for less than this part of its time in every run is taken to block
 * (sleep, or wait for I/O or a lock), and not merely to be preempted. */
static const double BLOCKED_CPU_FRACTION = 0.2;

bool verdict_presume(struct diff_row *row)
{
    row->p_value = row->effect = row->low = row->high = row->cautious_effect = NAN;
    if (diff_has_function(row) && !diff_has_both_sides(row) && !row->may_be_missed)
        row->verdict = row->sides[SIDE_AFTER].function ? VERDICT_NEW : VERDICT_REMOVED;
    return row->matters && row->verdict == VERDICT_UNTESTED;
}

void verdict_close(struct diff_row *row)
{
    if (row->verdict == VERDICT_UNTESTED && !row->matters)
        row->verdict = VERDICT_SAME;
}

/* How one quantity of one row changed from before to after. */
struct measurement {
    struct change change;
    double least_p_value; /* The smallest that this number of runs could give. */
    double spread;        /* Interquartile range over median, on the side that varies more. */
    double largest;       /* The largest value of any run. */
    double hidden;        /* A larger change that waiting may have hidden, or NAN. */
};

static struct change compare_turns(const GArray *turns, const double *old, const double *new)
{
    g_autofree double *before = g_new(double, turns->len);
    g_autofree double *after = g_new(double, turns->len);

    for (guint i = 0; i < turns->len; i++) {
        const struct turn *turn = &g_array_index(turns, struct turn, i);

        before[i] = old[turn->runs[SIDE_BEFORE]];
        after[i] = new[turn->runs[SIDE_AFTER]];
    }
    return compare_pairs(before, after, turns->len);
}

/* Comparing neighbouring runs is more precise when the machine's speed drifts, and comparing whole
 * sides is when single runs are disturbed. This takes the estimate with the narrower interval, and
 * the smaller p-value. Two tests are two chances of a false alarm, so that p-value is doubled. */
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

/* Returns one quantity of a row for each run, as run_table_values() does. */
typedef double *run_values(const struct run_table *table, enum side side, uint32_t row, int metric);

static struct measurement measure(const struct test_context *context, run_values *values_of,
                                  uint32_t row, int metric)
{
    GArray *const *runs = context->table->runs;
    g_autofree double *old = values_of(context->table, SIDE_BEFORE, row, metric);
    g_autofree double *new = values_of(context->table, SIDE_AFTER, row, metric);
    g_auto(Series) before = series_of(old, runs[SIDE_BEFORE]->len);
    g_auto(Series) after = series_of(new, runs[SIDE_AFTER]->len);
    struct change change = compare_groups(before, after);

    if (drift_took_turns(context->drift))
        change = combine(change, compare_turns(context->drift->turns, old, new));
    return (struct measurement){change, rank_test_floor(before.count, after.count),
                                fmax(relative_spread(before), relative_spread(after)),
                                fmax(series_quantile(before, 1), series_quantile(after, 1)), NAN};
}

/* For each run, the CPU time that samples divide. It cancels out of a share. */
static double *divided_times(const struct run_table *table, enum side side, uint32_t row,
                             int metric)
{
    double *times = g_new(double, table->runs[side]->len);

    (void)row;
    for (guint i = 0; i < table->runs[side]->len; i++)
        times[i] = metric & METRIC_SHARE
                       ? 1
                       : (double)MAX(run_table_run(table, side, i)->summary.cpu_ns, 1);
    return times;
}

/* The row's metric as a part of divided_times(). Each run weighs as much as it has samples, so one
 * that has few adds little noise. */
static struct mean sampled_share(const struct run_table *table, enum side side, uint32_t row,
                                 int metric)
{
    guint count = table->runs[side]->len;
    g_autofree double *shares = run_table_values(table, side, row, metric);
    g_autofree double *bases = divided_times(table, side, row, metric);
    g_autofree double *errors = g_new(double, count);
    g_autofree double *weights = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        const struct run_figures *run = run_table_run(table, side, i);

        shares[i] /= bases[i];
        errors[i] = run_figures_sampling_error(run, row, metric) * shares[i];
        weights[i] = (double)MAX(run->summary.samples, 1);
    }
    return weighted_mean(shares, errors, weights, count);
}

/* A sampled time is a share of the run's measured CPU time. Only the share has the noise of
 * sampling, and only the CPU time has the machine's, so each is compared by the test that suits it.
 */
static struct measurement measure_time(const struct test_context *context, uint32_t row, int metric)
{
    struct measurement measured = measure(context, run_table_values, row, metric);
    struct mean before = sampled_share(context->table, SIDE_BEFORE, row, metric);
    struct mean after = sampled_share(context->table, SIDE_AFTER, row, metric);

    if (before.known_variance + after.known_variance > 0) {
        struct measurement base = measure(context, divided_times, row, metric);
        struct change change = compare_shares(before, after, base.change);

        if (!isnan(change.estimate)) {
            measured.change = change;
            measured.spread = base.spread;
        }
    }
    return measured;
}

/* For each run, the part of the row's wall time that it spent on the CPU. */
static double *cpu_fractions(const struct run_table *table, enum side side, uint32_t row,
                             int metric)
{
    double *fractions = run_table_values(table, side, row, metric | METRIC_CPU);
    g_autofree double *walls = run_table_values(table, side, row, metric);

    for (guint i = 0; i < table->runs[side]->len; i++)
        fractions[i] /= walls[i];
    return fractions;
}

/* Whether a change between batches is too small beside the spread of the runs. A fall is first
 * turned into the rise that would undo it. */
static bool is_within_spread(const struct test_context *context, struct measurement measured)
{
    double rise = fmax(measured.change.estimate, 1 / (1 + measured.change.estimate) - 1);

    return !drift_took_turns(context->drift) && rise <= SPREADS_BETWEEN_BATCHES * measured.spread;
}

/* Whether a measure of waiting has changed. With few runs no p-value can be as low as
 * WAITING_SIGNIFICANCE, so a p-value near the smallest possible is accepted too. */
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

/* For each run, a lower bound on the time that the row was blocked: its waiting, less all the time
 * that any thread of the run waited for a core. */
static double *blocked_times(const struct run_table *table, enum side side, uint32_t row,
                             int metric)
{
    double *times = run_table_values(table, side, row, metric);
    g_autofree double *cpus = run_table_values(table, side, row, metric | METRIC_CPU);
    g_autofree double *calls = run_table_values(table, side, row, METRIC_CALLS);

    for (guint i = 0; i < table->runs[side]->len; i++) {
        double runnable_ns = (double)run_table_run(table, side, i)->summary.runnable_ns /
                             (metric & METRIC_PER_CALL ? fmax(calls[i], 1) : 1);

        times[i] -= fmin(cpus[i] + runnable_ns, times[i]);
    }
    return times;
}

/* A significant rise in the time that a row is blocked, as a fraction of its time without
 * preemption, or else 0. It is tested by itself because erratic preemption can hide it in the wall
 * time. */
static double rise_in_blocking(const struct test_context *context, uint32_t row, int metric)
{
    const struct run_table *table = context->table;
    g_autofree double *before = blocked_times(table, SIDE_BEFORE, row, metric);
    g_autofree double *after = blocked_times(table, SIDE_AFTER, row, metric);
    double blocked = median_of(before, table->runs[SIDE_BEFORE]->len);
    double rise = median_of(after, table->runs[SIDE_AFTER]->len) - blocked;
    double cpu = run_table_median(table, SIDE_BEFORE, row, metric | METRIC_CPU);

    return rise > 0 && has_changed(context, measure(context, blocked_times, row, metric))
               ? rise / fmax(cpu + blocked, 1)
               : 0;
}

/* Whether the row's waiting may be little more than its callees' waiting for a core. Samples give
 * the callees their CPU time, but leave that waiting with the timed call. */
static bool waits_for_callees(const struct test_context *context, const struct candidate *candidate)
{
    const struct run_table *table = context->table;
    int metric = candidate->metric;

    if (!context->drift->was_busy || !diff_is_sampled(candidate->row, metric))
        return false;
    for (enum side side = 0; side < SIDES; side++) {
        g_autofree double *blocked = blocked_times(table, side, candidate->number, metric);

        if (median_of(blocked, table->runs[side]->len) >
            run_table_median(table, side, candidate->number, metric | METRIC_CPU))
            return false;
    }
    return true;
}

static bool is_wall_time(int metric)
{
    return !(metric & (METRIC_CPU | METRIC_SHARE | METRIC_WAIT_SPLIT));
}

/* Measures a row's change, by CPU time if that is the better measure of its wall time.
 *
 * On a busy machine, code waits for a core in proportion to its CPU time, but erratically. CPU time
 * then shows the same change with far less noise. That holds only if the row does not mostly block,
 * spends the same part of its time on the CPU on both sides, and does not block more than
 * before. */
static struct measurement measure_row(const struct test_context *context,
                                      const struct candidate *candidate)
{
    uint32_t number = candidate->number;
    int metric = candidate->metric;
    struct measurement requested = measure_time(context, number, metric);

    if (!context->has_cpu_time || !is_wall_time(metric))
        return requested;

    struct measurement fraction = measure(context, cpu_fractions, number, metric);
    bool is_callees = waits_for_callees(context, candidate);
    if ((fraction.largest < BLOCKED_CPU_FRACTION && !is_callees) || isnan(fraction.change.estimate))
        return requested;

    struct measurement cpu = measure_time(context, number, metric | METRIC_CPU);
    double blocking = context->drift->was_busy ? rise_in_blocking(context, number, metric) : 0;

    candidate->row->is_by_cpu = context->drift->was_busy &&
                                (is_callees || !has_changed(context, fraction)) &&
                                blocking <= context->min_effect;
    if (candidate->row->is_by_cpu)
        return cpu;

    /* If the runs before happened to wait more for a core, wall time understates the change. The
     * change in CPU time may then be the true one, as far as that waiting can explain the
     * difference. */
    struct duration time = time_before(candidate);
    double own_ns = (double)time.wall_ns - fmin((double)time.wait_ns, context->drift->runnable_ns);
    requested.hidden =
        fmin(cpu.change.estimate, (1 + requested.change.high) * (double)time.wall_ns / own_ns - 1);
    /* More blocking may be hidden too, less any CPU time that it replaced. */
    if (blocking > 0)
        requested.hidden = fmax(requested.hidden, blocking + fmin(cpu.change.estimate, 0));
    return requested;
}

/* Whether the number of calls moved the same way as the time. Neither drift nor the hooks affect
 * counts, so this confirms a change that they would put in doubt. */
static bool calls_confirm(const struct test_context *context, const struct candidate *candidate)
{
    double before = (double)candidate->row->sides[SIDE_BEFORE].sums.calls;
    double after = (double)candidate->row->sides[SIDE_AFTER].sums.calls;

    return !(candidate->metric & METRIC_PER_CALL) && !diff_has_inexact_calls(candidate->row) &&
           (candidate->row->effect > 0 ? after - before : before - after) >
               context->min_effect * before;
}

/* The part of the measured time that depends on the machine's speed, which is the CPU time. In a
 * share, the speed cancels out. */
static double part_that_drifts(const struct candidate *candidate)
{
    struct duration time = time_before(candidate);

    if (candidate->metric & METRIC_SHARE)
        return 0;
    return candidate->row->is_by_cpu ? 1
                                     : (double)duration_cpu_ns(time) / (double)MAX(time.wall_ns, 1);
}

/* True if the change is within the spread of the batches, or if no more than the minimum effect
 * would be left of it after allowing for the largest possible drift. */
static bool may_be_drift(const struct test_context *context, const struct candidate *candidate,
                         struct measurement measured)
{
    const struct drift *drift = context->drift;
    double effect = candidate->row->effect, part = part_that_drifts(candidate);

    return (!drift->is_given && is_within_spread(context, measured)) ||
           fabs(effect - CLAMP(effect, part * drift->low, part * drift->high)) <=
               context->min_effect;
}

static double *elapsed_times(const struct run_table *table, enum side side, uint32_t row,
                             int metric)
{
    double *times = g_new(double, table->runs[side]->len);

    (void)row, (void)metric;
    for (guint i = 0; i < table->runs[side]->len; i++)
        times[i] = (double)walk_untraced_elapsed_ns(&run_table_run(table, side, i)->summary);
    return times;
}

/* Whether the row is judged by wall time, and its CPU time adds less than the minimum effect. */
static bool may_only_wait_more(const struct test_context *context,
                               const struct candidate *candidate)
{
    const struct run_table *table = context->table;
    int cpu = candidate->metric | METRIC_CPU;

    return context->has_cpu_time && is_wall_time(candidate->metric) && !candidate->row->is_by_cpu &&
           run_table_median(table, SIDE_AFTER, candidate->number, cpu) -
                   run_table_median(table, SIDE_BEFORE, candidate->number, cpu) <=
               context->min_effect *
                   run_table_median(table, SIDE_BEFORE, candidate->number, candidate->metric);
}

/* Whether a rise in waiting mostly shows in neither the row's total nor the run, as when a worker
 * finishes sooner and waits longer for work. The total is taken at the top of its interval, so that
 * noise in the callees cannot excuse a longer sleep. */
static bool is_spare_time(const struct test_context *context, const struct candidate *candidate)
{
    const struct run_table *table = context->table;
    uint32_t number = candidate->number;
    int metric = candidate->metric, total = metric | METRIC_TOTAL;
    double half = candidate->row->effect / 2;

    if (half <= 0 || !may_only_wait_more(context, candidate))
        return false;

    g_autofree double *elapsed = elapsed_times(table, SIDE_BEFORE, number, metric);
    double total_rise = measure(context, run_table_values, number, total).change.high *
                        run_table_median(table, SIDE_BEFORE, number, total);
    double delay_ns = measure(context, elapsed_times, number, metric).change.estimate *
                      median_of(elapsed, table->runs[SIDE_BEFORE]->len);

    return total_rise < half * run_table_median(table, SIDE_BEFORE, number, metric) &&
           delay_ns < half * (double)time_before(candidate).wall_ns;
}

static enum doubt find_doubt(const struct test_context *context, const struct candidate *candidate,
                             struct measurement measured)
{
    const struct diff_row *row = candidate->row;
    double before =
        run_table_median(context->table, SIDE_BEFORE, candidate->number,
                         row->is_by_cpu ? candidate->metric | METRIC_CPU : candidate->metric);
    double size = isfinite(row->effect) ? fabs(row->effect) * before : diff_change(row);

    if (is_spare_time(context, candidate))
        return DOUBT_SPARE;
    if (row->p_value > SIGNIFICANCE)
        return DOUBT_NOISE;
    if (calls_confirm(context, candidate))
        return DOUBT_NONE;
    if (candidate->error > 0 && size <= candidate->error)
        return DOUBT_HOOKS;
    return may_be_drift(context, candidate, measured) ? DOUBT_DRIFT : DOUBT_NONE;
}

/* A high estimate of the change, so that the gate does not pass a regression that only looks small.
 * It adds about one standard error, which is half the way to the top of the 95% interval. It also
 * allows for a machine that was less busy or faster during the runs after. */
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

    /* Runs without a call have no time per call, so this row may have too few values to test. */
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
    GArray *const *runs = context->table->runs;
    guint count = candidates->len;
    g_autofree struct measurement *measured = g_new(struct measurement, count);
    g_autofree double *p_values = g_new(double, count);

    /* Enough runs are those whose smallest possible p-value survives the correction for `count`
     * tests. The advice also allows for the doubling in combine(), so that it is enough in either
     * order of runs. */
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
