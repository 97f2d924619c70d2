#include "analysis/diff/row_sum.h"

int row_sum_metric(int metric)
{
    metric &= ~METRIC_TOTAL;
    return metric_form(metric) == METRIC_PER_CALL ? metric & ~METRIC_PER_CALL : metric;
}

/* The factor by which the workload grew: the median growth in calls of the larger functions. */
static double find_workload(const struct row_sum_input *input)
{
    const struct run_table *table = input->table;
    g_autofree double *factors = g_new(double, input->rows->len);
    guint count = 0;

    for (uint32_t i = 1; i < input->rows->len; i++) {
        double before = run_table_median(table, SIDE_BEFORE, i, METRIC_CALLS);
        double after = run_table_median(table, SIDE_AFTER, i, METRIC_CALLS);

        if (before > 0 && after > 0 &&
            run_table_median(table, SIDE_BEFORE, i, METRIC_CPU) >= input->large_cpu_ns)
            factors[count++] = after / before;
    }
    return count > 0 ? median_of(factors, count) : 1;
}

void row_sum_make(const struct row_sum_input *input, bool (*includes)(const struct diff_row *),
                  struct diff_row *sum, uint32_t number)
{
    struct run_table *table = input->table;
    bool is_per_call = metric_form(input->metric) == METRIC_PER_CALL;
    double workload = is_per_call ? find_workload(input) : 1;
    int64_t delay_ns = input->idle->delays_ns[SIDE_AFTER];
    /* For each run after, how much of the delay has been counted so far. */
    g_autofree int64_t *delays_ns = g_new0(int64_t, table->runs[SIDE_AFTER]->len);

    for (uint32_t i = 0; i < input->rows->len; i++) {
        const struct diff_row *row = &g_array_index(input->rows, struct diff_row, i);
        double calls_before = (double)row->sides[SIDE_BEFORE].sums.calls;

        for (enum side side = 0; includes(row) && !row->is_counted && side < SIDES; side++) {
            sum->sides[side].sums.calls_made += row->sides[side].sums.calls_made;
            for (guint j = 0; j < table->runs[side]->len; j++) {
                struct run_figures *run = run_table_run(table, side, j);
                struct figures figures = run_figures_get(run, i);
                double scale = !is_per_call || figures.calls == 0 ? 1
                               : calls_before > 0 ? calls_before / (double)figures.calls
                                                  : 1 / workload;
                int64_t idle_ns = idle_wait_ns(input->idle, run, i, 0);

                /* Count idle waiting back in, up to the delay. A per-call metric does so only for
                 * new functions, since for others the delay may come from more calls. */
                if (side == SIDE_AFTER && (!is_per_call || calls_before == 0)) {
                    int64_t counted_ns = CLAMP(delay_ns - delays_ns[j], 0, MAX(idle_ns, 0));

                    delays_ns[j] += counted_ns;
                    idle_ns -= counted_ns;
                }
                figures.self.wall_ns = llround((double)(figures.self.wall_ns - idle_ns) * scale);
                double kept_ns = (double)(figures.self.wait_ns - idle_ns) * scale;

                figures.self.runnable_ns = llround((double)figures.self.runnable_ns * kept_ns /
                                                   (double)MAX(figures.self.wait_ns, 1));
                figures.self.wait_ns = llround(kept_ns);
                /* Samples move time between rows, so their errors cancel in a sum. */
                duration_copy_variance(&figures.self, (struct duration){0});
                figures = (struct figures){
                    .calls = figures.calls, .self = figures.self, .total = figures.self};
                run_figures_add(run, number, figures);
            }
        }
    }
    run_table_summarise(table, number, row_sum_metric(input->metric), sum->sides);
}
