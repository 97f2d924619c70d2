#include "analysis/diff/drift.h"

/* A run was on a busy machine if it waited for a core for more than this part of its CPU time. */
static const double BUSY_FRACTION = 0.02;

static struct span span_of(const struct run_table *table, enum side side, guint index)
{
    return run_table_run(table, side, index)->realtime;
}

/* Goes through all runs in order of time, and pairs each with the next if that is of the other
 * side. Runs that overlap were not taking turns, and may have been on different machines. */
static void find_turns(GArray *turns, const struct run_table *table)
{
    guint counts[SIDES] = {table->runs[SIDE_BEFORE]->len, table->runs[SIDE_AFTER]->len};
    struct turn next = {0};

    while (next.runs[SIDE_BEFORE] < counts[SIDE_BEFORE] &&
           next.runs[SIDE_AFTER] < counts[SIDE_AFTER]) {
        struct span spans[SIDES] = {span_of(table, SIDE_BEFORE, next.runs[SIDE_BEFORE]),
                                    span_of(table, SIDE_AFTER, next.runs[SIDE_AFTER])};
        enum side first = spans[SIDE_AFTER].start_ns < spans[SIDE_BEFORE].start_ns;
        guint following = next.runs[first] + 1;

        if (spans[first].end_ns > spans[!first].start_ns) {
            next.runs[!first]++;
        } else if (following == counts[first] ||
                   span_of(table, first, following).start_ns > spans[!first].start_ns) {
            g_array_append_val(turns, next);
            next.runs[!first]++;
        }
        next.runs[first]++;
    }
    /* Even two batches have one pair of neighbours, so most runs must be paired. */
    if (2 * turns->len <= MAX(counts[SIDE_BEFORE], counts[SIDE_AFTER]))
        g_array_set_size(turns, 0);
}

static struct series hook_costs(const struct run_table *table, enum side side)
{
    guint count = table->runs[side]->len;
    g_autofree double *costs_ps = g_new(double, count);

    for (guint i = 0; i < count; i++) {
        int64_t cost_ps = run_table_run(table, side, i)->summary.cost_ps;

        costs_ps[i] = cost_ps > 0 ? (double)cost_ps : NAN;
    }
    return series_of(costs_ps, count);
}

/* True if over a quarter of the runs were busy. The tests withstand fewer disturbed runs. */
static bool was_busy(const struct run_table *table, enum side side)
{
    guint count = table->runs[side]->len, busy = 0;

    for (guint i = 0; i < count; i++) {
        const struct walk_summary *summary = &run_table_run(table, side, i)->summary;

        busy += (double)summary->runnable_ns > BUSY_FRACTION * (double)summary->cpu_ns;
    }
    return 4 * busy > count;
}

void drift_init(struct drift *drift, const struct run_table *table, double max_drift)
{
    g_auto(Series) before = hook_costs(table, SIDE_BEFORE);
    g_auto(Series) after = hook_costs(table, SIDE_AFTER);
    struct change hooks = compare_groups(before, after);

    *drift =
        (struct drift){.turns = g_array_new(FALSE, FALSE, sizeof(struct turn)),
                       .hooks = hooks.low > 0 || hooks.high < 0 ? hooks.estimate : 0,
                       .is_given = !isnan(max_drift),
                       .was_busy = was_busy(table, SIDE_BEFORE) || was_busy(table, SIDE_AFTER)};
    for (guint i = 0; i < table->runs[SIDE_BEFORE]->len; i++)
        drift->runnable_ns = fmax(
            drift->runnable_ns, (double)run_table_run(table, SIDE_BEFORE, i)->summary.runnable_ns);
    find_turns(drift->turns, table);
    if (drift_took_turns(drift))
        return;
    drift->low = drift->is_given ? 1 / (1 + max_drift) - 1 : fmin(drift->hooks, 0);
    drift->high = drift->is_given ? max_drift : fmax(drift->hooks, 0);
}

void drift_clear(struct drift *drift)
{
    g_array_unref(drift->turns);
}
