#include "analysis/diff/tester.h"

#include "analysis/diff/sampled_rows.h"

#include <float.h>

/* The least denominator of a share of CPU time. Without it, a few microseconds would be a large
 * share of a program that mostly sleeps. */
static const double ALL_CPU_NS_MIN = 1e6;

/* An estimate may be off by its whole error. A measured time that includes counted functions is
 * disturbed alike on both sides, except as far as one side timed more of their calls. */
static double error_from_counting_ns(const struct diff_row *row, enum side side, int metric)
{
    const struct profile_sums *own = &row->sides[side].sums, *other = &row->sides[!side].sums;
    double own_ps = (double)metric_time(metric, own->self, own->total).cpu_error_ps;
    double other_ps = (double)metric_time(metric, other->self, other->total).cpu_error_ps;

    return (row->is_counted ? own_ps : fabs(own_ps - other_ps)) / 1000;
}

/* The uncertainty that subtracting the hooks' cost leaves in a row's metric. It is smaller than the
 * error against the untraced program, because hooks disturb the compiler's code alike on both
 * sides. */
static double error_of(const struct tester *tester, const struct diff_row *row, enum side side,
                       int metric)
{
    const struct walk_summary *summary = &tester->sides[side].summary;
    const struct profile_sums *sums = &row->sides[side].sums;
    uint64_t timed_calls = sums->calls - MIN(sums->counted.calls, sums->calls);
    double hooks = summary->is_raw ? 0 : (double)(timed_calls + sums->calls_made);
    double error_ns = hooks * (double)summary->cost_error_ps / 1000;

    if (tester->has_counted_calls)
        error_ns = fmax(error_ns, error_from_counting_ns(row, side, metric));

    /* The error of the correction is in CPU time. */
    if (metric & METRIC_WAIT_SPLIT)
        return 0;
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

/* The row's share of the program, on the side where that is larger. Its share of CPU time counts
 * too, so that a busy function does not look small beside others that wait for long. */
static double share_of(const struct tester *tester, const struct diff_row *row, int metric,
                       bool counts_idle)
{
    double share = 0;

    for (enum side side = 0; side < SIDES; side++) {
        const struct profile_sums *sums = &row->sides[side].sums;
        struct duration time = metric_time(metric, sums->self, sums->total);
        int64_t idle_ns = metric & METRIC_TOTAL ? sums->idle_total_ns : sums->idle_self_ns;
        int64_t wall_ns = time.wall_ns - (counts_idle ? 0 : MIN(idle_ns, time.wait_ns));
        double size = metric == METRIC_CALLS ? (double)sums->calls : (double)wall_ns;

        share = fmax(share, size / fmax(tester->all[side], 1));
        if (metric != METRIC_CALLS)
            share = fmax(share, (double)duration_cpu_ns(time) /
                                    fmax(tester->all_cpu_ns[side], ALL_CPU_NS_MIN));
    }
    return share;
}

void tester_nominate(const struct tester *tester, GArray *candidates, struct diff_row *row,
                     uint32_t number, int metric)
{
    struct candidate candidate = {row, number, metric,
                                  fmax(error_of(tester, row, SIDE_BEFORE, metric),
                                       error_of(tester, row, SIDE_AFTER, metric))};
    bool is_scant = sampled_row_is_scant(row, tester->sides, metric);

    row->share = share_of(tester, row, metric, false);
    row->matters = !is_scant &&
                   share_of(tester, row, metric, true) >= fmax(tester->options.min_share, DBL_MIN);
    row->may_be_missed &= is_scant;
    if (verdict_presume(row))
        g_array_append_val(candidates, candidate);
}

/* Wall time is capped at the elapsed time, so threads that wait at the same time count once. */
void tester_set_share_bases(struct tester *tester, const struct diff_row *whole)
{
    int metric = tester->options.metric;

    for (enum side side = 0; side < SIDES; side++) {
        const struct profile_sums *sums = &whole->sides[side].sums;
        int64_t cpu_ns = duration_cpu_ns(sums->self);
        int64_t wall_ns = MIN(sums->self.wall_ns, tester->sides[side].summary.share_base_ns);

        tester->all_cpu_ns[side] = (double)cpu_ns;
        tester->all[side] = metric == METRIC_CALLS
                                ? (double)sums->calls
                                : (double)(metric & METRIC_CPU ? cpu_ns : wall_ns);
    }
}

bool tester_run(const struct tester *tester, const struct run_table *table,
                const GArray *candidates, guint *runs_needed)
{
    struct test_context context = {table, &tester->drift, tester->options.min_effect,
                                   tester->has_cpu_time};

    return verdicts_reach(&context, candidates, runs_needed);
}
