#include "analysis/diff/row_sum.h"

int row_sum_metric(int metric)
{
    metric &= ~METRIC_TOTAL;
    return metric_form(metric) == METRIC_PER_CALL ? metric & ~METRIC_PER_CALL : metric;
}

/* The factor by which the workload grew: the median growth in calls of the larger functions. */
static double find_workload(const struct row_sum_input *input)
{
    const struct samples *samples = input->samples;
    g_autofree double *factors = g_new(double, input->rows->len);
    guint count = 0;

    for (uint32_t i = 1; i < input->rows->len; i++) {
        double before = samples_median(samples, SIDE_BEFORE, i, METRIC_CALLS);
        double after = samples_median(samples, SIDE_AFTER, i, METRIC_CALLS);

        if (before > 0 && after > 0 &&
            samples_median(samples, SIDE_BEFORE, i, METRIC_CPU) >= input->large_cpu_ns)
            factors[count++] = after / before;
    }
    return count > 0 ? median_of(factors, count) : 1;
}

/* How much longer the program now takes because of times when all its threads are idle. Such
 * waiting delays the program, unlike waiting while another thread works. The lower quartile after
 * is compared with the upper quartile before, so that the spread of the runs does not count as a
 * delay. */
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

/* The first of the runs that have the most idle threads. */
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

/* The part of a row's waiting to leave out of the sum. A thread near the threshold for being idle
 * may count as idle in only some runs, which would look like a change. So a run with fewer idle
 * threads than `idlest` leaves out the same fraction of the row's waiting as `idlest` does. */
static int64_t idle_wait_ns(const struct sampled_run *run, const struct sampled_run *idlest,
                            uint32_t row)
{
    struct sample own = sampled_run_get(run, row), reference = sampled_run_get(idlest, row);
    double part = (double)reference.idle_self_ns / (double)MAX(reference.self.wait_ns, 1);

    if (run->summary.idle_threads == idlest->summary.idle_threads)
        return own.idle_self_ns;
    return MAX(own.idle_self_ns, llround(part * (double)own.self.wait_ns));
}

void row_sum_make(const struct row_sum_input *input, bool (*includes)(const struct diff_row *),
                  struct diff_row *sum, uint32_t number)
{
    struct samples *samples = input->samples;
    bool is_per_call = metric_form(input->metric) == METRIC_PER_CALL;
    double workload = is_per_call ? find_workload(input) : 1;
    const struct sampled_run *idlest = find_idlest_run(samples);
    int64_t delay_ns = find_idle_delay_ns(samples);
    /* For each run after, how much of the delay has been counted so far. */
    g_autofree int64_t *delays_ns = g_new0(int64_t, samples->runs[SIDE_AFTER]->len);

    for (uint32_t i = 0; i < input->rows->len; i++) {
        const struct diff_row *row = &g_array_index(input->rows, struct diff_row, i);
        double calls_before = (double)row->sides[SIDE_BEFORE].sums.calls;

        for (enum side side = 0; includes(row) && side < SIDES; side++) {
            sum->sides[side].sums.calls_made += row->sides[side].sums.calls_made;
            for (guint j = 0; j < samples->runs[side]->len; j++) {
                struct sampled_run *run = samples_run(samples, side, j);
                struct sample sample = sampled_run_get(run, i);
                double scale = !is_per_call || sample.calls == 0 ? 1
                               : calls_before > 0 ? calls_before / (double)sample.calls
                                                  : 1 / workload;
                int64_t idle_ns = idle_wait_ns(run, idlest, i);

                /* Count idle waiting back in, up to the delay. A per-call metric does so only for
                 * new functions, since for others the delay may come from more calls. */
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
    samples_summarise(samples, number, row_sum_metric(input->metric), sum->sides);
}
