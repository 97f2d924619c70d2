#include "analysis/diff/verdicts.h"

#include <math.h>

/* Runs that are enough for any rows are then enough for one sum of rows too. */
enum { PARTS = 2 };

static const double SIGNIFICANCE = 0.05;
static const double CPU_SCATTER_IN_SPREADS = 1.5;
static const double WAIT_SCATTER_IN_SPREADS = 2;

/* One part of one candidate. */
struct test {
    const struct candidate *candidate;
    enum part part;
    struct shift shift;
    bool exceeds_noise;
};

static double size_of(const struct diff_side *side, int metric)
{
    if (metric == METRIC_CALLS)
        return (double)side->sums.calls;
    return (double)metric_time(metric, side->sums.self, side->sums.total).wall_ns;
}

bool verdict_presume(struct diff_row *row, int metric, const double least[SIDES])
{
    row->p_value = row->effect = row->low = row->high = NAN;
    for (enum side side = 0; side < SIDES; side++) {
        double size = size_of(&row->sides[side], metric);

        row->matters |= size > 0 && size >= least[side];
    }
    if (!row->sides[SIDE_BEFORE].function != !row->sides[SIDE_AFTER].function)
        row->verdict = row->sides[SIDE_AFTER].function ? VERDICT_NEW : VERDICT_REMOVED;
    return row->matters && row->verdict == VERDICT_UNTESTED;
}

void verdict_close(struct diff_row *row)
{
    if (row->verdict == VERDICT_UNTESTED && !row->matters)
        row->verdict = VERDICT_SAME;
}

/* A share already has the machine's speed above and below the line, and counts never had it. */
static struct drift drift_on(const struct court *court, int metric)
{
    return metric & METRIC_SHARE ? DRIFT_NONE : court->drift;
}

/* How much of one side's value may be preemption. */
static double preemption(const struct court *court, const struct candidate *candidate,
                         enum side side)
{
    const struct diff_side *own = &candidate->row->sides[side];
    struct drift drift = drift_on(court, candidate->metric);
    double wait_ns =
        drift_preemption_ns(&drift, side, size_of(own, candidate->metric | METRIC_CPU));

    return candidate->metric & METRIC_PER_CALL ? wait_ns / (double)MAX(own->sums.calls, 1)
                                               : wait_ns;
}

/* The shifts, up and down, that the machine may have caused in a part whose value was `usual`. */
static struct shift blame_machine(const struct court *court, const struct candidate *candidate,
                                  enum part part, double usual)
{
    struct drift drift = drift_on(court, candidate->metric);

    if (part == PART_WAIT)
        return (struct shift){0, -preemption(court, candidate, SIDE_BEFORE),
                              preemption(court, candidate, SIDE_AFTER)};
    return (struct shift){0, usual * (drift.low / drift.removed - 1),
                          usual * (drift.high / drift.removed - 1)};
}

static struct series series_for(const struct court *court, const struct candidate *candidate,
                                enum side side, enum part part)
{
    guint count = court->samples->runs[side]->len;
    double removed = side == SIDE_AFTER ? drift_on(court, candidate->metric).removed : 1;
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        struct sampled_run run = *samples_run(court->samples, side, i);

        run.pace *= removed;
        values[i] = sampled_run_value(&run, candidate->number, candidate->metric, part);
    }
    return series_of(values, count);
}

/* A part that is next to nothing would only cost the others power. The choice looks at both sides
 * as one, so it does not bias the test. */
static bool is_worth_testing(const struct court *court, const struct candidate *candidate,
                             struct series before, struct series after)
{
    const struct diff_side *sides = candidate->row->sides;
    double least = court->min_effect * MIN(sides[SIDE_BEFORE].value, sides[SIDE_AFTER].value);
    guint large = 0;

    for (guint i = 0; i < before.count; i++)
        large += before.values[i] > least;
    for (guint i = 0; i < after.count; i++)
        large += after.values[i] > least;
    return large > 0 && 2 * large >= MIN(before.count, after.count);
}

static void add_test(const struct court *court, const struct candidate *candidate, enum part part,
                     GArray *tests, GArray *p_values)
{
    g_auto(Series) before = series_for(court, candidate, SIDE_BEFORE, part);
    g_auto(Series) after = series_for(court, candidate, SIDE_AFTER, part);

    if (!is_worth_testing(court, candidate, before, after))
        return;

    struct test test = {candidate, part, estimate_shift(before, after), false};
    struct shift machine = blame_machine(court, candidate, part, series_quantile(before, 0.5));
    double p_value = rank_test(before, after);
    double scatter = fmax(series_spread(before), series_spread(after)) *
                     (part == PART_WAIT ? WAIT_SCATTER_IN_SPREADS : CPU_SCATTER_IN_SPREADS);

    test.exceeds_noise = test.shift.estimate > fmax(scatter, machine.high) ||
                         test.shift.estimate < fmin(-scatter, machine.low);
    g_array_append_val(tests, test);
    g_array_append_val(p_values, p_value);
}

/* What a change is measured against: the value before, without what may have been preemption. */
static double baseline(const struct court *court, const struct candidate *candidate, double usual)
{
    g_auto(Series) cpu = series_for(court, candidate, SIDE_BEFORE, PART_CPU);

    return fmax(usual - preemption(court, candidate, SIDE_BEFORE), series_quantile(cpu, 0.5));
}

/* Counts are exact, so they can vouch for a change that the times are too rough to prove. */
static bool calls_confirm(const struct court *court, const struct candidate *candidate,
                          double change)
{
    double before = (double)candidate->row->sides[SIDE_BEFORE].sums.calls;
    double after = (double)candidate->row->sides[SIDE_AFTER].sums.calls;

    return !(candidate->metric & METRIC_PER_CALL) &&
           (change > 0 ? after - before : before - after) > court->min_effect * before;
}

static void conclude(const struct court *court, const struct candidate *candidate,
                     const struct test *tests, const double *p_values, guint count)
{
    g_auto(Series) before = series_for(court, candidate, SIDE_BEFORE, PART_ALL);
    g_auto(Series) after = series_for(court, candidate, SIDE_AFTER, PART_ALL);
    struct diff_row *row = candidate->row;
    double usual = series_quantile(before, 0.5);
    double base = baseline(court, candidate, usual), wait = 0;
    struct shift real = {0};

    /* A time per call is missing from the runs that made no call. */
    if (rank_test_floor(before.count, after.count) > SIGNIFICANCE)
        return;
    row->p_value = 1;
    for (guint i = 0; i < count; i++) {
        row->p_value = MIN(row->p_value, p_values[i]);
        if (p_values[i] <= SIGNIFICANCE && tests[i].exceeds_noise) {
            real.estimate += tests[i].shift.estimate;
            wait += tests[i].part == PART_WAIT ? tests[i].shift.estimate : 0;
            real.low += tests[i].shift.low;
            real.high += tests[i].shift.high;
        }
    }
    row->verdict = VERDICT_SAME;
    if (fabs(real.estimate) > court->min_effect * base) {
        row->is_unsure = fabs(real.estimate) <= candidate->error &&
                         !calls_confirm(court, candidate, real.estimate);
        if (!row->is_unsure)
            row->verdict = real.estimate > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    }
    if (row->verdict == VERDICT_SAME) {
        real = estimate_shift(before, after);
        base = usual;
    }
    /* No time falls below nothing, whatever the noise. */
    row->effect = fmax(real.estimate, -base) / base;
    row->low = fmax(real.low, -base) / base;
    row->high = fmax(real.high, -base) / base;
    row->is_waiting = fabs(wait) > fabs(real.estimate - wait);
}

bool verdicts_reach(const struct court *court, const GArray *candidates, guint *runs_needed)
{
    const struct candidate *all = (const struct candidate *)candidates->data;
    g_autoptr(GArray) tests = g_array_sized_new(FALSE, FALSE, sizeof(struct test), 1);
    g_autoptr(GArray) p_values = g_array_sized_new(FALSE, FALSE, sizeof(double), 1);
    GArray *const *runs = court->samples->runs;

    for (guint i = 0; i < candidates->len; i++) {
        /* The parts of a share move against each other. */
        bool is_split = !(all[i].metric & METRIC_SHARE);

        add_test(court, &all[i], is_split ? PART_CPU : PART_ALL, tests, p_values);
        if (is_split)
            add_test(court, &all[i], PART_WAIT, tests, p_values);
    }

    /* Advice allows for both parts of every row, so that following it is always enough. */
    for (*runs_needed = 1; rank_test_floor(*runs_needed, *runs_needed) >
                           SIGNIFICANCE / MAX(PARTS * candidates->len, PARTS);)
        ++*runs_needed;
    if (rank_test_floor(runs[SIDE_BEFORE]->len, runs[SIDE_AFTER]->len) >
        SIGNIFICANCE / MAX(tests->len, PARTS))
        return false;

    correct_p_values((double *)p_values->data, p_values->len);
    for (guint i = 0, first = 0, end = 0; i < candidates->len; i++, first = end) {
        while (end < tests->len && g_array_index(tests, struct test, end).candidate == &all[i])
            end++;
        conclude(court, &all[i], &g_array_index(tests, struct test, first),
                 &g_array_index(p_values, double, first), end - first);
    }
    return true;
}
