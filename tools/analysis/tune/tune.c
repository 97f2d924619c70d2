#include "analysis/tune/tune.h"

#include "analysis/tune/tune_gcc.h"
#include "analysis/tune/tune_raw.h"
#include "analysis/tune/tune_waiting.h"
#include "common/base/compare.h"
#include "common/launch/settings.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The value of seeing that a function ran at all, as a share of the program's time. */
static const double PRESENCE_SHARE = 0.01;

/* A call excluded at run time still runs its hooks, at this share of a traced call's cost. */
static const double EXCLUDED_COST_SHARE = 0.15;
/* Hooks also stop the compiler from merging and dropping code, and no correction undoes that. To
 * estimate the plain build's time, this further share of the hooks' cost is subtracted. */
static const double DISTURBANCE_SHARE = 0.5;
/* The least that a plain build spends for each call that it may have optimised away. */
static const double PLAIN_CALL_NS = 0.2;

/* Most of an event's size is its time, which compresses worse the further apart events are. Each
 * doubling of the time between calls is taken to add a call's present size again, up to this
 * limit. */
static const double DOUBLING_BYTES_MAX = 0.25;
static const double FUNCTION_BYTES = 8, THREAD_BYTES = 150;

static bool is_slow_and_large(const struct tune_row *row, int64_t total_ns, int64_t whole_ns)
{
    return (double)total_ns >=
           fmax(SLOW_CALL_NS * (double)row->calls, MATTERING_SHARE * (double)whole_ns);
}

static double hooks_ns(const struct profile *profile, const struct profile_sums *sums)
{
    return 1e-3 * (double)profile->summary.cost_ps *
           (double)(sums->calls - sums->counted.calls + sums->calls_made);
}

static void add_rows(struct tuning *tuning, const struct profile *profile, char **kept)
{
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *from = &g_array_index(profile->rows, struct profile_row, i);
        const struct profile_sums *sums = &from->sums;
        struct tune_row row = {
            .function = from->function, .calls = sums->calls, .total = sums->total};
        int64_t cpu_ns = duration_cpu_ns(row.total);

        /* A patched function keeps to the budget of the recording by itself. */
        if (row.function->module && row.function->module->is_patched)
            continue;
        row.cost_ns = 2e-3 * (double)profile->summary.cost_ps * (double)row.calls;
        row.is_slow = is_slow_and_large(&row, cpu_ns + sums->self.wait_ns, 0);
        row.is_kept = function_matches_any(tuning->trace, row.function, kept);
        row.matters = row.is_kept || is_slow_and_large(&row, cpu_ns, tuning->whole_ns);
        g_array_append_val(tuning->rows, row);
    }
}

static double estimate_plain_ns(const struct profile *profile)
{
    double cpu_ns = PLAIN_CALL_NS * (double)profile->all.calls;

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_sums *sums = &g_array_index(profile->rows, struct profile_row, i).sums;

        cpu_ns += fmax(
            (double)duration_cpu_ns(sums->self) - DISTURBANCE_SHARE * hooks_ns(profile, sums), 0);
    }
    return fmax(cpu_ns, 1);
}

static int compare_patterns(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The exclusion patterns that matched during the recording. The trace lists all patterns that
 * matched, including those of filters that select functions. The latter come last in each process's
 * description of its filters, and are removed here. */
static GPtrArray *list_excluded(const struct trace *trace)
{
    GPtrArray *patterns = g_ptr_array_new();
    g_autoptr(GHashTable) selecting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iterator;
    void *pattern;

    for (guint i = 0; i < trace->processes->len; i++) {
        const char *filters = ((const struct process *)trace->processes->pdata[i])->filters;
        const char *rest = strstr(filters, "--module ");

        rest = rest ? rest : strstr(filters, "--libcalls-only ");

        g_auto(GStrv) words = g_strsplit_set(rest ? rest : "", " " DWELL_LIST_SEPARATORS, -1);
        for (char **word = words; *word; word++)
            g_hash_table_add(selecting, g_strdup(*word));
    }
    g_hash_table_iter_init(&iterator, trace->matched);
    while (g_hash_table_iter_next(&iterator, &pattern, NULL)) {
        if (!g_hash_table_contains(selecting, pattern))
            g_ptr_array_add(patterns, pattern);
    }
    g_ptr_array_sort(patterns, compare_patterns);
    return patterns;
}

/* A function's cost divided by its value. */
static double waste(const struct tuning *tuning, const struct tune_row *row)
{
    return row->cost_ns / ((double)duration_cpu_ns(row->total) + PRESENCE_SHARE * tuning->plain_ns);
}

static int compare_by_cost(const void *first, const void *second, void *trace)
{
    const struct tune_row *a = first, *b = second;
    int order = COMPARE(b->calls, a->calls);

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

/* Lists symbols for the exclusion file. The runtime matches a pattern against symbols and short
 * names in every module, so a symbol is not listed if it also names a function that matters. */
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
    g_ptr_array_extend(tuning->symbols, tuning->excluded, NULL, NULL);
}

/* Predicts the trace's size from `tuning->now`. With fewer calls, events lie further apart and each
 * takes more room, although the program also runs faster. */
static uint64_t predict_bytes(const struct tuning *tuning, struct forecast forecast)
{
    const struct forecast *now = &tuning->now;
    double fixed = THREAD_BYTES * tuning->summary.threads;
    double bytes = (double)now->event_bytes;
    double calls_share = (double)forecast.calls / (double)MAX(now->calls, 1);

    if (forecast.calls == now->calls)
        return now->event_bytes;

    double spacing = forecast.slowdown / now->slowdown / fmax(calls_share, DBL_EPSILON);
    double per_call = fmax(bytes - fixed - FUNCTION_BYTES * now->functions, 0) / (double)now->calls;

    per_call += fmin(per_call, DOUBLING_BYTES_MAX) * log2(fmax(spacing, 1));

    return (uint64_t)fmin(
        fixed + FUNCTION_BYTES * forecast.functions + per_call * (double)forecast.calls, bytes);
}

/* Under --under, the calls that were read stand for their share of the trace. */
static uint64_t bytes_as_traced(const struct tuning *tuning, uint64_t calls)
{
    const struct trace *trace = tuning->trace;
    double share = tuning->summary.is_under ? (double)calls / (double)MAX(trace->calls, 1) : 1;

    return (uint64_t)((double)trace->event_bytes * share);
}

/* `way` is WAYS for the trace as it is. */
static struct forecast predict(const struct tuning *tuning, enum tune_way way)
{
    struct forecast forecast = {0};
    double cost_ns = 0;

    for (guint i = 0; i < tuning->rows->len; i++) {
        const struct tune_row *row = tuning_row(tuning, i);

        if (way == WAYS || !row->is_out[way]) {
            forecast.functions++;
            forecast.calls += row->calls;
            cost_ns += row->cost_ns;
        } else if (way == WAY_FILE) {
            cost_ns += EXCLUDED_COST_SHARE * row->cost_ns;
        }
    }
    forecast.slowdown = 1 + cost_ns / tuning->plain_ns;
    forecast.event_bytes =
        way == WAYS ? bytes_as_traced(tuning, forecast.calls) : predict_bytes(tuning, forecast);
    return forecast;
}

struct tuning *tuning_create(struct trace *trace, const struct query *query,
                             const struct tune_options *options)
{
    struct tuning *tuning = g_new0(struct tuning, 1);

    /* Only functions with hooks can be left out, and each is judged with what it calls untraced. */
    tuning->query = *query;
    tuning->query.ignores_samples = true;

    struct profile *profile = profile_create(trace, NULL, &tuning->query, ROWS_BY_FUNCTION);

    tuning->whole_ns = duration_cpu_ns(profile->all.self);
    tuning->trace = trace;
    tuning->summary = profile->summary;
    tuning->rows = g_array_new(FALSE, FALSE, sizeof(struct tune_row));
    tuning->build = build_flags_read(trace, NULL);
    tuning->excluded = list_excluded(trace);
    tuning->symbols = g_ptr_array_new();
    tuning->gcc_functions = g_ptr_array_new_with_free_func(g_free);
    tuning->gcc_files = g_ptr_array_new_with_free_func(g_free);
    add_rows(tuning, profile, options->kept);
    tuning->plain_ns = estimate_plain_ns(profile);
    profile_destroy(profile);
    for (guint i = 0; i < tuning->rows->len; i++) {
        struct tune_row *row = tuning_row(tuning, i);

        row->matters = row->matters || tuning_row_blocks(tuning, row);
    }
    g_array_sort_with_data(tuning->rows, compare_by_cost, trace);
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
    hook_flags_destroy(tuning->build);
    g_ptr_array_unref(tuning->excluded);
    g_ptr_array_unref(tuning->symbols);
    g_ptr_array_unref(tuning->gcc_functions);
    g_ptr_array_unref(tuning->gcc_files);
    g_free(tuning->raw_cpu_ns);
    g_free(tuning->explained_ns);
    g_free(tuning);
}
