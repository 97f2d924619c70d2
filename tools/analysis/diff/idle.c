#include "analysis/diff/idle.h"

#include <math.h>

/* How much longer `slower` takes than the other side because of times when all its threads are
 * idle. Its lower quartile is compared with the other's upper quartile, so that the spread of the
 * runs does not count as a delay. */
static int64_t find_delay_ns(const struct run_table *table, enum side slower)
{
    double idle_ns = 0, elapsed_ns = 0;

    for (enum side side = 0; side < SIDES; side++) {
        guint count = table->runs[side]->len;
        g_autofree double *idle = g_new(double, count), *elapsed = g_new(double, count);
        double quantile = side == slower ? 0.25 : 0.75, sign = side == slower ? 1 : -1;

        for (guint i = 0; i < count; i++) {
            const struct walk_summary *summary = &run_table_run(table, side, i)->summary;

            elapsed[i] = (double)walk_untraced_elapsed_ns(summary);
            idle[i] = elapsed[i] - (double)summary->share_base_ns;
        }

        g_auto(Series) sorted_idle = series_of(idle, count);
        g_auto(Series) sorted_elapsed = series_of(elapsed, count);
        idle_ns += sign * series_quantile(sorted_idle, quantile);
        elapsed_ns += sign * series_quantile(sorted_elapsed, quantile);
    }
    return llround(fmax(0, fmin(idle_ns, elapsed_ns)));
}

struct idle_rule idle_rule_make(struct run_table *table, uint32_t free_number,
                                const struct query *query, const struct diff_options *options)
{
    struct idle_rule rule = {.table = table, .options = options, .next_number = free_number};

    /* --function hides the work that a thread waits for, so a main thread that joins its workers
     * may be all that shows a slowdown. */
    rule.keeps_rows_whole =
        query->functions || options->metric & METRIC_CPU || options->metric == METRIC_CALLS;
    for (enum side side = 0; side < SIDES; side++) {
        rule.delays_ns[side] = find_delay_ns(table, side);
        for (guint i = 0; i < table->runs[side]->len; i++) {
            const struct run_figures *run = run_table_run(table, side, i);

            if (!rule.idlest || run->summary.idle_threads > rule.idlest->summary.idle_threads)
                rule.idlest = run;
        }
    }
    return rule;
}

static int64_t wait_ns(struct figures figures, int metric)
{
    return metric & METRIC_TOTAL ? figures.total.wait_ns : figures.self.wait_ns;
}

static int64_t measured_idle_ns(struct figures figures, int metric)
{
    return MIN(metric & METRIC_TOTAL ? figures.idle_total_ns : figures.idle_self_ns,
               wait_ns(figures, metric));
}

/* A thread near the threshold for being idle may count as idle in only some runs, which would look
 * like a change. So a run with fewer idle threads than `idlest` leaves out the same fraction of the
 * row's waiting as `idlest` does. */
int64_t idle_wait_ns(const struct idle_rule *rule, const struct run_figures *run, uint32_t number,
                     int metric)
{
    struct figures own = run_figures_get(run, number);
    struct figures reference = run_figures_get(rule->idlest, number);
    double part =
        (double)measured_idle_ns(reference, metric) / (double)MAX(wait_ns(reference, metric), 1);

    if (run->summary.idle_threads == rule->idlest->summary.idle_threads)
        return measured_idle_ns(own, metric);
    return MAX(measured_idle_ns(own, metric), llround(part * (double)wait_ns(own, metric)));
}

/* Whether a row has idle waiting to leave out. It keeps that waiting if the waiting has changed,
 * and a delay of the program explains most of the change. */
static bool is_left_out(const struct idle_rule *rule, uint32_t number, int metric)
{
    double medians[SIDES];
    bool has_any = false;

    for (enum side side = 0; side < SIDES; side++) {
        guint count = rule->table->runs[side]->len;
        g_autofree double *values = g_new(double, count);

        for (guint i = 0; i < count; i++) {
            values[i] =
                (double)idle_wait_ns(rule, run_table_run(rule->table, side, i), number, metric);
            has_any |= values[i] > 0;
        }
        medians[side] = median_of(values, count);
    }

    double change = medians[SIDE_AFTER] - medians[SIDE_BEFORE];
    double delay = (double)rule->delays_ns[change > 0 ? SIDE_AFTER : SIDE_BEFORE];

    return has_any && (fabs(change) <= rule->options->min_effect * medians[SIDE_BEFORE] ||
                       delay <= fabs(change) / 2);
}

static void take_out(struct duration *time, int64_t idle_ns)
{
    double part = (double)idle_ns / (double)MAX(time->wait_ns, 1);

    time->wall_ns -= idle_ns;
    time->wait_ns -= idle_ns;
    time->runnable_ns -= llround(part * (double)time->runnable_ns);
    time->wait_error_ns -= llround(part * (double)time->wait_error_ns);
}

uint32_t idle_leave_out(struct idle_rule *rule, struct diff_row *row, uint32_t number)
{
    if (rule->keeps_rows_whole || !rule->idlest || rule->idlest->summary.idle_threads == 0 ||
        !diff_has_function(row))
        return number;

    bool in_self = is_left_out(rule, number, 0), in_total = is_left_out(rule, number, METRIC_TOTAL);
    if (!in_self && !in_total)
        return number;
    for (enum side side = 0; side < SIDES; side++) {
        for (guint i = 0; i < rule->table->runs[side]->len; i++) {
            struct run_figures *run = run_table_run(rule->table, side, i);
            struct figures figures = run_figures_get(run, number);

            if (in_self) {
                take_out(&figures.self, idle_wait_ns(rule, run, number, 0));
                figures.idle_self_ns = 0;
            }
            if (in_total) {
                take_out(&figures.total, idle_wait_ns(rule, run, number, METRIC_TOTAL));
                figures.idle_total_ns = 0;
            }
            run_figures_add(run, rule->next_number, figures);
        }
    }

    const struct diff_row whole = *row;
    run_table_summarise(rule->table, rule->next_number, rule->options->metric, row->sides);
    for (enum side side = 0; side < SIDES; side++) {
        struct diff_side *own = &row->sides[side];

        own->left_out_self = duration_between(own->sums.self, whole.sides[side].sums.self);
        own->left_out_total = duration_between(own->sums.total, whole.sides[side].sums.total);
    }
    return rule->next_number++;
}
