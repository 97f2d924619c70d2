#include "analysis/tune/tune.h"

#include "dwell/compare.h"

#include <math.h>
#include <string.h>

/* What matters is 10 us a call and 1% of the time. The margin is for the noise of one trace. */
static const double SLOW_CALL_NS = 8000;
static const double MATTERING_SHARE = 0.008;

/* To see that a function ran at all is worth as much as this share of the time. */
static const double PRESENCE_SHARE = 0.01;

/* Of a traced call's cost: what an excluded one still has. */
static const double EXCLUDED_COST_SHARE = 0.15;
/* Hooks also keep the compiler from merging and dropping code, which no correction undoes. So much
 * of their cost again is not taken for the program's own time. */
static const double DISTURBANCE_SHARE = 0.5;
/* So much of what was taken out of a total may still be in it. */
static const double LEFT_IN_SHARE = 0.1;
/* The least that a plain build spends for each call that it may have optimised away. */
static const double PLAIN_CALL_NS = 0.2;

/* A function that waits longer than this many times its hooks take does so of its own accord. */
static const double WAIT_IN_HOOKS_MAX = 500;

/* In the events of a trace that has no hot functions. */
static const double RARE_CALL_BYTES = 2, FUNCTION_BYTES = 8;

static bool is_kept(struct trace *trace, const struct function *function, char **patterns)
{
    while (patterns && *patterns && !function_matches(trace, function, *patterns))
        patterns++;
    return patterns && *patterns;
}

static bool is_weighty(const struct tune_row *row, int64_t total_ns, int64_t whole_ns)
{
    return (double)total_ns >=
           fmax(SLOW_CALL_NS * (double)row->sums.calls, MATTERING_SHARE * (double)whole_ns);
}

static double hooks_ns(const struct profile *profile, const struct profile_sums *sums)
{
    return 1e-3 * (double)profile->summary.cost_ps * (double)(sums->calls + sums->calls_made);
}

/* Waiting in functions that are busy with hooks. It shrinks with them, and says that any smaller
 * wait in this trace may be a preemption too. */
static int64_t sum_preemptions_ns(const struct profile *profile)
{
    int64_t sum_ns = 0;

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_sums *sums = &g_array_index(profile->rows, struct profile_row, i).sums;

        if ((double)sums->self.wait_ns < WAIT_IN_HOOKS_MAX * hooks_ns(profile, sums))
            sum_ns += sums->self.wait_ns;
    }
    return sum_ns;
}

/* By function id: the CPU time of its total as it was read. */
static int64_t *find_raw_totals_ns(struct trace *trace, struct query query)
{
    query.raw = true;

    g_autoptr(Profile) raw = profile_create(trace, NULL, &query, ROWS_BY_FUNCTION);
    int64_t *totals_ns = g_new0(int64_t, trace_function_count(trace));

    for (guint i = 0; i < raw->rows->len; i++) {
        const struct profile_row *row = &g_array_index(raw->rows, struct profile_row, i);

        totals_ns[row->function->id] = duration_cpu_ns(row->sums.total);
    }
    return totals_ns;
}

static void add_rows(struct tuning *tuning, const struct profile *profile,
                     const int64_t *raw_totals_ns, char **kept)
{
    int64_t wall_ns = MIN(profile->all.self.wall_ns, profile->summary.share_base_ns);
    int64_t cpu_ns = MIN(duration_cpu_ns(profile->all.self), wall_ns);
    int64_t preempted_ns = sum_preemptions_ns(profile);

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *from = &g_array_index(profile->rows, struct profile_row, i);
        struct tune_row row = {.function = from->function, .sums = from->sums};
        struct duration total = row.sums.total;
        int64_t removed_ns = raw_totals_ns[row.function->id] - duration_cpu_ns(total);

        row.cost_ns = 2e-3 * (double)profile->summary.cost_ps * (double)row.sums.calls;
        row.is_slow = is_weighty(&row, total.wall_ns, 0);
        row.is_kept = is_kept(tuning->trace, row.function, kept);
        row.matters = row.is_kept || is_weighty(&row, duration_cpu_ns(total), cpu_ns) ||
                      (total.wait_ns > preempted_ns && is_weighty(&row, total.wall_ns, wall_ns));
        row.is_borderline =
            row.matters && !row.is_kept &&
            !is_weighty(&row, total.wall_ns - (int64_t)(LEFT_IN_SHARE * (double)removed_ns), 0);
        g_array_append_val(tuning->rows, row);
    }
}

/* Threads that wait side by side delay the program only once. */
static double estimate_plain_ns(const struct profile *profile)
{
    int64_t preempted_ns = sum_preemptions_ns(profile);
    double cpu_ns = PLAIN_CALL_NS * (double)profile->all.calls, wait_ns = 0;

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_sums *sums = &g_array_index(profile->rows, struct profile_row, i).sums;

        cpu_ns += fmax(
            (double)duration_cpu_ns(sums->self) - DISTURBANCE_SHARE * hooks_ns(profile, sums), 0);
        wait_ns += sums->self.wait_ns > preempted_ns ? (double)sums->self.wait_ns : 0;
    }
    return fmax(fmax(cpu_ns, fmin(cpu_ns + wait_ns, (double)profile->summary.share_base_ns)), 1);
}

/* What a function costs for what it tells. */
static double waste(const struct tuning *tuning, const struct tune_row *row)
{
    return row->cost_ns /
           ((double)duration_cpu_ns(row->sums.total) + PRESENCE_SHARE * tuning->plain_ns);
}

static int compare_by_cost(const void *first, const void *second, void *trace)
{
    const struct tune_row *a = first, *b = second;
    int order = COMPARE(b->sums.calls, a->sums.calls);

    return order ? order : function_compare(trace, a->function, b->function);
}

static int compare_by_waste(const void *a, const void *b, void *tuning)
{
    return COMPARE(waste(tuning, *(struct tune_row *const *)b),
                   waste(tuning, *(struct tune_row *const *)a));
}

static void choose(struct tuning *tuning)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    double cost_ns = 0;

    for (guint i = 0; i < tuning->rows->len; i++) {
        struct tune_row *row = tuning_row(tuning, i);

        if (row->function->has_symbol && !row->is_slow && !row->matters) {
            g_ptr_array_add(candidates, row);
            cost_ns += row->cost_ns;
        }
    }
    g_ptr_array_sort_with_data(candidates, compare_by_waste, tuning);
    for (guint i = 0; i < candidates->len && cost_ns > tuning->budget_ns; i++) {
        struct tune_row *row = candidates->pdata[i];

        row->is_chosen = true;
        cost_ns -= row->cost_ns;
    }
}

/* The runtime tries a pattern on symbols and short names, in every module and file. */
static void plan_for_file(struct tuning *tuning)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < tuning->rows->len; i++) {
        struct function *function = (struct function *)tuning_row(tuning, i)->function;

        if (tuning_row(tuning, i)->matters && function->has_symbol) {
            g_hash_table_insert(taken, (char *)function->symbol, function);
            g_hash_table_insert(taken, (char *)function_name(tuning->trace, function), function);
        }
    }
    for (guint i = 0; i < tuning->rows->len; i++) {
        struct tune_row *row = tuning_row(tuning, i);
        char *symbol = (char *)row->function->symbol;

        if (!row->is_chosen || strpbrk(symbol, "*?#; \t\r\n"))
            continue;
        row->obstacles[WAY_FILE] = g_hash_table_lookup(taken, symbol);
        if (!row->obstacles[WAY_FILE] && g_hash_table_add(listed, symbol))
            g_ptr_array_add(tuning->symbols, symbol);
    }
    for (guint i = 0; i < tuning->rows->len; i++) {
        struct tune_row *row = tuning_row(tuning, i);

        row->is_out[WAY_FILE] =
            row->function->has_symbol &&
            (g_hash_table_contains(listed, row->function->symbol) ||
             g_hash_table_contains(listed, function_name(tuning->trace, row->function)));
    }
}

/* `way` is WAYS for the trace as it is. */
static struct forecast predict(const struct tuning *tuning, enum tune_way way)
{
    const struct trace *trace = tuning->trace;
    struct forecast forecast = {0};
    double cost_ns = 0;

    for (guint i = 0; i < tuning->rows->len; i++) {
        const struct tune_row *row = tuning_row(tuning, i);

        if (way == WAYS || !row->is_out[way]) {
            forecast.functions++;
            forecast.calls += row->sums.calls;
            cost_ns += row->cost_ns;
        } else if (way == WAY_FILE) {
            cost_ns += EXCLUDED_COST_SHARE * row->cost_ns;
        }
    }
    forecast.slowdown = 1 + cost_ns / tuning->plain_ns;

    /* Rare calls are less regular than hot ones, so they compress worse. */
    double scaled =
        (double)trace->event_bytes * (double)forecast.calls / (double)MAX(trace->calls, 1);
    double least = RARE_CALL_BYTES * (double)forecast.calls + FUNCTION_BYTES * forecast.functions;

    forecast.event_bytes = MIN((uint64_t)fmax(scaled, least), trace->event_bytes);
    return forecast;
}

struct tuning *tuning_create(struct trace *trace, const struct query *query,
                             const struct tune_options *options)
{
    struct tuning *tuning = g_new0(struct tuning, 1);
    g_autoptr(Profile) profile = profile_create(trace, NULL, query, ROWS_BY_FUNCTION);
    g_autofree int64_t *raw_totals_ns = find_raw_totals_ns(trace, *query);

    tuning->trace = trace;
    tuning->summary = profile->summary;
    tuning->rows = g_array_new(FALSE, FALSE, sizeof(struct tune_row));
    tuning->symbols = g_ptr_array_new();
    tuning->gcc_functions = g_ptr_array_new_with_free_func(g_free);
    tuning->gcc_files = g_ptr_array_new_with_free_func(g_free);
    add_rows(tuning, profile, raw_totals_ns, options->kept);
    g_array_sort_with_data(tuning->rows, compare_by_cost, trace);
    tuning->plain_ns = estimate_plain_ns(profile);
    tuning->budget_ns = options->budget * tuning->plain_ns;

    choose(tuning);
    plan_for_file(tuning);
    tuning_plan_for_gcc(tuning);
    tuning->now = predict(tuning, WAYS);
    for (enum tune_way way = 0; way < WAYS; way++)
        tuning->forecasts[way] = predict(tuning, way);
    return tuning;
}

void tuning_destroy(struct tuning *tuning)
{
    g_array_unref(tuning->rows);
    g_ptr_array_unref(tuning->symbols);
    g_ptr_array_unref(tuning->gcc_functions);
    g_ptr_array_unref(tuning->gcc_files);
    g_free(tuning);
}
