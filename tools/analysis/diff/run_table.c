#include "analysis/diff/run_table.h"

#include <math.h>

static void clear_run(void *run)
{
    g_array_unref(((struct run_figures *)run)->rows);
}

void run_table_init(struct run_table *table)
{
    for (enum side side = 0; side < SIDES; side++) {
        table->runs[side] = g_array_new(FALSE, FALSE, sizeof(struct run_figures));
        g_array_set_clear_func(table->runs[side], clear_run);
    }
}

void run_table_clear(struct run_table *table)
{
    g_array_unref(table->runs[SIDE_BEFORE]);
    g_array_unref(table->runs[SIDE_AFTER]);
}

struct run_figures *run_table_add_run(struct run_table *table, enum side side,
                                      struct walk_summary summary)
{
    struct run_figures run = {.rows = g_array_new(FALSE, TRUE, sizeof(struct figures)),
                              .summary = summary};

    return run_table_run(table, side, g_array_append_val(table->runs[side], run)->len - 1);
}

void run_figures_add(struct run_figures *run, uint32_t row, struct figures more)
{
    if (row >= run->rows->len)
        g_array_set_size(run->rows, row + 1);

    struct figures *figures = &g_array_index(run->rows, struct figures, row);
    figures->calls += more.calls;
    figures->has_inexact_calls |= more.has_inexact_calls;
    figures->seen |= more.seen | (more.calls > 0 ? SEEN_IN_EVENTS : 0);
    duration_add(&figures->self, more.self);
    duration_add(&figures->total, more.total);
    figures->idle_self_ns += more.idle_self_ns;
    figures->idle_total_ns += more.idle_total_ns;
}

struct figures run_figures_get(const struct run_figures *run, uint32_t row)
{
    return row < run->rows->len ? g_array_index(run->rows, struct figures, row)
                                : (struct figures){0};
}

static double run_value(const struct run_figures *run, uint32_t row, int metric)
{
    struct figures figures = run_figures_get(run, row);
    double time_ns = (double)metric_time(metric, figures.self, figures.total).wall_ns;

    switch (metric_form(metric)) {
    case METRIC_CALLS:
        return (double)figures.calls;
    case METRIC_SHARE:
        return time_ns / metric_share_base(metric, &run->summary);
    case METRIC_PER_CALL:
        /* A call that began before the range has time, but is not counted. */
        return figures.calls || figures.total.wall_ns ? time_ns / (double)MAX(figures.calls, 1)
                                                      : NAN;
    default:
        return time_ns;
    }
}

double *run_table_values(const struct run_table *table, enum side side, uint32_t row, int metric)
{
    double *values = g_new(double, table->runs[side]->len);

    for (guint i = 0; i < table->runs[side]->len; i++)
        values[i] = run_value(run_table_run(table, side, i), row, metric);
    return values;
}

double run_table_median(const struct run_table *table, enum side side, uint32_t row, int metric)
{
    g_autofree double *values = run_table_values(table, side, row, metric);
    return median_of(values, table->runs[side]->len);
}

double run_figures_sampling_error(const struct run_figures *run, uint32_t row, int metric)
{
    struct figures figures = run_figures_get(run, row);
    struct duration time = metric_time(metric, figures.self, figures.total);
    /* Samples only divide a measured time, so a row that has all of it does not vary. */
    double rest = 1 - (double)duration_cpu_ns(time) / (double)MAX(run->summary.cpu_ns, 1);

    if (metric == METRIC_CALLS || time.wall_ns <= 0)
        return 0;
    return 1000 * sqrt((double)time.variance_us2 * fmax(rest, 0)) / (double)time.wall_ns;
}

static int64_t median_field(const struct run_table *table, enum side side, uint32_t row,
                            size_t offset)
{
    guint count = table->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        struct figures figures = run_figures_get(run_table_run(table, side, i), row);

        values[i] = (double)G_STRUCT_MEMBER(int64_t, &figures, offset);
    }
    return llround(median_of(values, count));
}

/* The variance of a median over the runs, from that of one run, which is at `offset`. */
static int64_t variance_of_median(const struct run_table *table, enum side side, uint32_t row,
                                  size_t offset)
{
    guint count = MAX(table->runs[side]->len, 1);
    /* Up to two values, the median is the mean. */
    double factor = (count > 2 ? G_PI_2 : 1) / count;

    return (int64_t)ceil(factor * (double)median_field(table, side, row, offset));
}

static struct duration median_time(const struct run_table *table, enum side side, uint32_t row,
                                   int metric)
{
    size_t time =
        metric & METRIC_TOTAL ? offsetof(struct figures, total) : offsetof(struct figures, self);
    int64_t wall_ns = llround(run_table_median(table, side, row, metric));
    int64_t cpu_ns = llround(run_table_median(table, side, row, metric | METRIC_CPU));

    return (struct duration){
        wall_ns,
        wall_ns - cpu_ns,
        median_field(table, side, row, time + offsetof(struct duration, cpu_error_ps)),
        median_field(table, side, row, time + offsetof(struct duration, wait_error_ns)),
        median_field(table, side, row, time + offsetof(struct duration, runnable_ns)),
        variance_of_median(table, side, row, time + offsetof(struct duration, variance_us2)),
        variance_of_median(table, side, row, time + offsetof(struct duration, wait_variance_us2))};
}

void run_table_summarise(const struct run_table *table, uint32_t row, int metric,
                         struct diff_side *sides)
{
    for (enum side side = 0; side < SIDES; side++) {
        struct profile_sums *sums = &sides[side].sums;

        sums->calls = (uint64_t)llround(run_table_median(table, side, row, METRIC_CALLS));
        sums->self = median_time(table, side, row, 0);
        sums->total = median_time(table, side, row, METRIC_TOTAL);
        sums->idle_self_ns = median_field(table, side, row, offsetof(struct figures, idle_self_ns));
        sums->idle_total_ns =
            median_field(table, side, row, offsetof(struct figures, idle_total_ns));
        sides[side].value = run_table_median(table, side, row, metric);
        for (guint i = 0; i < table->runs[side]->len; i++) {
            struct figures figures = run_figures_get(run_table_run(table, side, i), row);

            sums->seen |= figures.seen;
            sums->has_inexact_calls |= figures.has_inexact_calls;
        }
    }
}

void run_table_median_summary(const struct run_table *table, enum side side,
                              struct walk_summary *summary)
{
    static const size_t fields[] = {
        offsetof(struct walk_summary, elapsed_ns),    offsetof(struct walk_summary, overhead_ns),
        offsetof(struct walk_summary, share_base_ns), offsetof(struct walk_summary, cost_ps),
        offsetof(struct walk_summary, cost_error_ps), offsetof(struct walk_summary, cpu_ns),
        offsetof(struct walk_summary, hooks_ns),      offsetof(struct walk_summary, idle_ns),
        offsetof(struct walk_summary, runnable_ns),   offsetof(struct walk_summary, samples),
        offsetof(struct walk_summary, sampled_ns),    offsetof(struct walk_summary, wait_ns),
        offsetof(struct walk_summary, unsplit_ns)};
    guint count = table->runs[side]->len;
    g_autofree double *values = g_new(double, count);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        for (guint j = 0; j < count; j++)
            values[j] = (double)G_STRUCT_MEMBER(int64_t, &run_table_run(table, side, j)->summary,
                                                fields[i]);
        G_STRUCT_MEMBER(int64_t, summary, fields[i]) = llround(median_of(values, count));
    }
}
