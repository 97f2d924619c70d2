#include "analysis/diff/sampled_rows.h"

/* A side needs this many for each run, counting no more than RUNS_COUNTED_MAX runs. */
static const double RUN_SAMPLES = 50, RUNS_COUNTED_MAX = 10;
/* With fewer in most runs, a large function's median would rest on one stray sample, or on none. */
static const double RUN_SAMPLES_MIN = 20;
/* The next two count a row's samples in all runs of a side. A function that should have this many
 * has none about once in a million comparisons. */
static const double TESTED_SAMPLES_MIN = 20;
/* With this many, a change has a standard error of 6%. */
static const double LARGE_ROW_SAMPLES_MIN = 500;

static bool side_has_enough(const struct run_table *table, enum side side)
{
    double runs = table->runs[side]->len;
    struct walk_summary median = {0};

    /* Without samples, nothing is known of what runs under a function that is not timed. */
    for (guint i = 0; i < table->runs[side]->len; i++) {
        const struct walk_summary *summary = &run_table_run(table, side, i)->summary;

        if (summary->is_divided && summary->untimed_match)
            return true;
    }
    run_table_median_summary(table, side, &median);
    return (double)median.samples * runs >=
           fmax(RUN_SAMPLES * fmin(runs, RUNS_COUNTED_MAX), RUN_SAMPLES_MIN * runs);
}

bool samples_suffice(const struct run_table *table, struct sample_lack *lack)
{
    for (enum side side = 0; side < SIDES; side++) {
        *lack = (struct sample_lack){.side = side};
        if (!side_has_enough(table, side))
            return false;
        for (lack->run = 1; lack->run <= table->runs[side]->len; lack->run++) {
            if (!run_table_run(table, side, lack->run - 1)->summary.is_divided)
                return false;
        }
    }
    return true;
}

void undersampled_add(struct undersampled *least, const char *name, double share)
{
    if (share >= LARGE_SHARE && (!least->name || share < least->share))
        *least = (struct undersampled){name, share};
}

void undersampled_add_side(struct undersampled *least, const struct run_table *table,
                           const struct diff_trace *sides, enum side side, const GArray *sums)
{
    struct trace *trace = sides[side].trace;
    double samples = 0, sampled_ns = 0, all_ns = 0;

    for (guint i = 0; i < table->runs[side]->len; i++) {
        const struct walk_summary *summary = &run_table_run(table, side, i)->summary;

        samples += (double)summary->samples;
        sampled_ns += (double)summary->sampled_ns;
        all_ns += summary->samples > 0 ? (double)summary->cpu_ns : 0;
    }
    for (uint32_t id = 1; id < sums->len && samples > 0; id++) {
        const struct function *function = trace_function(trace, id);
        struct duration self = g_array_index(sums, struct profile_sums, id).self;
        double cpu_ns = (double)duration_cpu_ns(self);
        /* The variance of a time that is all from samples is that time, times one sample's. */
        double from_samples_ns = (double)self.variance_us2 * 1e6 / (sampled_ns / samples);

        if (cpu_ns >= LARGE_SHARE * all_ns && from_samples_ns > cpu_ns / 2 &&
            query_visibility(&sides[side].query, trace, function) == VISIBILITY_SHOWN)
            undersampled_add(least, function_name(trace, function), cpu_ns / fmax(all_ns, 1));
    }
}

static struct duration time_of(const struct diff_row *row, enum side side, int metric)
{
    return metric_time(metric, row->sides[side].sums.self, row->sides[side].sums.total);
}

/* How many samples the larger of the row's two times is worth, on the side that takes fewer. */
static double count_samples(const struct diff_row *row, const struct diff_trace *sides, int metric)
{
    double time_ns = (double)MAX(time_of(row, SIDE_BEFORE, metric).wall_ns,
                                 time_of(row, SIDE_AFTER, metric).wall_ns);
    double count = INFINITY;

    for (enum side side = 0; side < SIDES; side++) {
        const struct walk_summary *summary = &sides[side].summary;

        if (summary->samples > 0)
            count = fmin(count, time_ns * summary->runs * (double)summary->samples /
                                    (double)MAX(summary->sampled_ns, 1));
    }
    return count;
}

bool sampled_row_is_scant(const struct diff_row *row, const struct diff_trace *sides, int metric)
{
    if (row->may_be_missed && !diff_has_both_sides(row))
        return count_samples(row, sides, METRIC_TOTAL) < TESTED_SAMPLES_MIN;
    return diff_is_sampled(row, metric) && count_samples(row, sides, metric) < TESTED_SAMPLES_MIN;
}

static double cpu_share(const struct diff_row *row, const struct diff_row *whole, enum side side,
                        int metric)
{
    return (double)duration_cpu_ns(time_of(row, side, metric)) /
           (double)MAX(duration_cpu_ns(whole->sides[side].sums.self), 1);
}

bool sampled_row_settle(struct diff_row *row, const struct diff_row *whole,
                        const struct diff_trace *sides, int metric)
{
    /* The whole program's share never changes, so it says nothing about a part's. */
    if (!diff_is_sampled(row, metric) || metric & METRIC_SHARE || isnan(row->effect))
        return false;
    /* A timed call has its callees' waiting for a core, which does not make it large. */
    if (row->is_by_cpu) {
        metric |= METRIC_CPU;
        row->share = fmax(cpu_share(row, whole, SIDE_BEFORE, metric),
                          cpu_share(row, whole, SIDE_AFTER, metric));
    }

    bool has_few = count_samples(row, sides, metric) < LARGE_ROW_SAMPLES_MIN;
    /* A row that has nearly all of its caller's time is precise however few its samples are. */
    bool is_vague = row->high - row->low > 2 * Z_95_PERCENT * sqrt(2 / LARGE_ROW_SAMPLES_MIN);
    double room = whole->cautious_effect * (double)time_of(whole, SIDE_BEFORE, metric).wall_ns /
                  (double)MAX(time_of(row, SIDE_BEFORE, metric).wall_ns, 1);

    /* If the program got faster, another function may have made more room. */
    if (has_few && is_vague)
        row->cautious_effect = NAN;
    else if (row->verdict != VERDICT_SLOWER && whole->high >= 0)
        row->cautious_effect = fmin(row->cautious_effect, fmax(room, row->effect));
    return has_few;
}
