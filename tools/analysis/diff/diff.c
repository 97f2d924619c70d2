#include "analysis/diff/diff.h"

#include "analysis/diff/counted_rows.h"
#include "analysis/diff/row_sum.h"
#include "common/base/compare.h"

#include <math.h>

/* Adds a side's runs to the table, by function id, and returns the profile_sums of all those
 * runs, also by id. Functions that the query omits are added too, because row_sum.c estimates the
 * workload from them. The ids of counted functions are added to `counted`. */
static GArray *read_side(struct diff *diff, struct run_table *table, enum side side,
                         GHashTable *counted)
{
    struct diff_trace *own = &diff->sides[side];
    GArray *sums = g_array_new(FALSE, TRUE, sizeof(struct profile_sums));
    struct query query = own->query;

    query.functions = query.modules = NULL;
    query.counts_earlier_calls = diff->options.metric == METRIC_CALLS;
    g_ptr_array_set_size(own->runs, 0);
    own->summary = (struct walk_summary){.is_raw = query.raw};
    for (guint i = 0; i < own->trace->runs->len; i++) {
        struct run *run = own->trace->runs->pdata[i];
        g_autoptr(Profile) profile = profile_create(own->trace, run, &query, ROWS_BY_FUNCTION);

        if (profile->rows->len == 0)
            continue;

        struct run_figures *added = run_table_add_run(table, side, profile->summary);
        added->realtime = (struct span){run->realtime_ns,
                                        run->realtime_ns + run->span.end_ns - run->span.start_ns};
        g_ptr_array_add(own->runs, run);
        own->summary.runs++;
        diff->tester.has_counted_calls |= profile->summary.counted_functions > 0;
        own->summary.has_earlier_calls |= profile->summary.has_earlier_calls;
        own->summary.is_under = profile->summary.is_under;
        if (!own->summary.untimed_match && profile->summary.inexact) {
            own->summary.untimed_match = profile->summary.untimed_match;
            own->summary.inexact = profile->summary.inexact;
            own->summary.is_divided = profile->summary.is_divided;
        }
        own->summary.processes += profile->summary.processes;
        own->summary.threads += profile->summary.threads;
        own->summary.idle_threads += profile->summary.idle_threads;
        g_array_set_size(sums, trace_function_count(own->trace));
        for (guint j = 0; j < profile->rows->len; j++) {
            const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, j);

            run_figures_add(added, row->function->id, figures_of(&row->sums));
            if (counted_rows_include(&diff->options, profile, row))
                g_hash_table_add(counted, GUINT_TO_POINTER(row->function->id));
            profile_sums_add(&g_array_index(sums, struct profile_sums, row->function->id),
                             &row->sums);
        }
    }
    run_table_median_summary(table, side, &own->summary);
    return sums;
}

static void renumber_rows(struct run_table *table, struct pairing *pairing, enum side side)
{
    for (guint i = 0; i < table->runs[side]->len; i++) {
        struct run_figures *run = run_table_run(table, side, i);
        g_autoptr(GArray) by_function = run->rows;

        run->rows = g_array_new(FALSE, TRUE, sizeof(struct figures));
        for (uint32_t id = 1; id < by_function->len; id++) {
            run_figures_add(run, pairing_find(pairing, side, id),
                            g_array_index(by_function, struct figures, id));
        }
    }
}

static uint64_t mean_count(uint64_t sum, guint runs)
{
    return (sum + runs - 1) / runs;
}

/* Names the rows of one side, and sets the counts that the table lacks to their means over the
 * runs. Clones of a function share a row, which is named after the first of them. */
static void fill_side(struct diff *diff, enum side side, const GArray *sums)
{
    struct trace *trace = diff->sides[side].trace;
    guint runs = diff->sides[side].runs->len;

    for (uint32_t id = 1; id < sums->len; id++) {
        const struct profile_sums *all = &g_array_index(sums, struct profile_sums, id);
        const struct function *function = trace_function(trace, id);
        uint32_t number = pairing_find(diff->pairing, side, id);
        struct diff_side *own = &g_array_index(diff->rows, struct diff_row, number).sides[side];

        if (profile_sums_are_empty(all))
            continue;
        if (!own->function || function_compare(trace, function, own->function) < 0)
            own->function = function;
        own->sums.calls_made += mean_count(all->calls_made, runs);
        own->sums.estimated_calls += mean_count(all->estimated_calls, runs);
        own->sums.counted.calls += mean_count(all->counted.calls, runs);
        own->sums.user_ticks += mean_count(all->user_ticks, runs);
        own->sums.system_ticks += mean_count(all->system_ticks, runs);
    }
}

static bool is_shown(const struct diff *diff, const struct diff_row *row)
{
    bool shown = false;

    for (enum side side = 0; side < SIDES; side++) {
        const struct function *function = row->sides[side].function;

        shown |= function && query_visibility(diff->query, diff->sides[side].trace, function) ==
                                 VISIBILITY_SHOWN;
    }
    return shown;
}

/* When code moves into a new function, the function that it came from is removed or gets faster. */
static bool is_replaced(const struct diff_row *row)
{
    return row->verdict == VERDICT_NEW || row->verdict == VERDICT_REMOVED ||
           row->verdict == VERDICT_FASTER;
}

static void judge(struct diff *diff, struct run_table *table)
{
    struct tester *tester = &diff->tester;
    int metric = diff->options.metric;
    uint32_t count = diff->rows->len;
    /* The two sums follow the functions. */
    struct idle_rule idle = idle_rule_make(table, count + 2, diff->query, &diff->options);
    struct row_sum_input input = {diff->rows, table, &idle, metric,
                                  diff->options.min_share *
                                      (double)diff->sides[SIDE_BEFORE].summary.cpu_ns};
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct diff_row *rows = (struct diff_row *)diff->rows->data;
    guint runs_needed;

    row_sum_make(&input, diff_has_function, &diff->whole, count);
    tester_set_share_bases(tester, &diff->whole);
    for (uint32_t i = 0; i < count; i++)
        tester_nominate(tester, candidates, &rows[i], idle_leave_out(&idle, &rows[i], i), metric);
    tester_nominate(tester, candidates, &diff->whole, count, row_sum_metric(metric));
    diff->is_tested = tester_run(tester, table, candidates, &diff->runs_needed);
    for (uint32_t i = 0; diff->is_tested && i <= count; i++)
        verdict_close(i < count ? &rows[i] : &diff->whole);

    for (uint32_t i = 0; i < count; i++) {
        if (sampled_row_settle(&rows[i], &diff->whole, diff->sides, metric))
            undersampled_add(&diff->undersampled, diff_row_name(diff, &rows[i]), rows[i].share);
    }

    /* Which rows `replaced` sums depends on their verdicts, so it is tested after them, alone. */
    g_array_set_size(candidates, 0);
    row_sum_make(&input, is_replaced, &diff->replaced, count + 1);
    tester_nominate(tester, candidates, &diff->replaced, count + 1, row_sum_metric(metric));
    if (diff->is_tested)
        tester_run(tester, table, candidates, &runs_needed);
}

int diff_compare_rows(const void *first, const void *second, void *context)
{
    const struct diff_row *a = first, *b = second;
    const struct diff *diff = context;
    enum side side = diff_named_side(a);
    int order = COMPARE(fabs(diff_change(b)), fabs(diff_change(a)));

    order = order ? order : COMPARE(diff_named_side(b), side);
    return order ? order
                 : function_compare(diff->sides[side].trace, a->sides[side].function,
                                    b->sides[side].function);
}

/* Calls read_side() for both sides: with their samples if those suffice, and otherwise without. */
static void read_sides(struct diff *diff, struct run_table *table, GHashTable *const *counted,
                       GArray **sums)
{
    bool may_divide =
        diff->options.metric != METRIC_CALLS &&
        (diff->sides[SIDE_BEFORE].trace->has_samples || diff->sides[SIDE_AFTER].trace->has_samples);

    for (enum side side = 0; side < SIDES; side++) {
        diff->sides[side].query.ignores_samples = !may_divide;
        sums[side] = read_side(diff, table, side, counted[side]);
    }
    diff->is_divided = may_divide && samples_suffice(table, &diff->sample_lack);
    diff->ignores_samples = may_divide && !diff->is_divided;
    for (enum side side = 0; side < SIDES && diff->ignores_samples; side++) {
        undersampled_add_side(&diff->undersampled, table, diff->sides, side, sums[side]);
        g_array_set_size(table->runs[side], 0);
        g_hash_table_remove_all(counted[side]);
        g_array_unref(sums[side]);
        diff->sides[side].query.ignores_samples = true;
        sums[side] = read_side(diff, table, side, counted[side]);
    }
}

/* Leaves `rows` indexed by pair number, with empty rows for the functions that the query hides. */
static void make_rows(struct diff *diff, struct run_table *table)
{
    g_autoptr(GHashTable) counted_before = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counted_after = g_hash_table_new(NULL, NULL);
    GArray *sums[SIDES];

    read_sides(diff, table, (GHashTable *[]){counted_before, counted_after}, sums);
    pairing_init(diff->pairing, diff->sides[SIDE_BEFORE].trace, diff->sides[SIDE_AFTER].trace);
    g_array_set_size(diff->rows, diff->pairing->count);
    for (enum side side = 0; side < SIDES; side++) {
        renumber_rows(table, diff->pairing, side);
        fill_side(diff, side, sums[side]);
        g_array_unref(sums[side]);
    }
    counted_rows_settle(&(struct counted_rows_input){
        diff->sides, diff->rows, diff->pairing, table, {counted_before, counted_after}});
    for (uint32_t i = 0; i < diff->rows->len; i++) {
        struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        run_table_summarise(table, i, diff->options.metric, row->sides);
        row->may_be_missed = diff_lacks_calls(row);
        diff->has_counted_rows |= row->is_counted && !diff_lacks_calls(row);
        if (!is_shown(diff, row) || (row->is_counted && diff_lacks_calls(row)))
            *row = (struct diff_row){0};
    }
}

static void sort_rows(struct diff *diff)
{
    struct diff_row *rows = (struct diff_row *)diff->rows->data;
    guint count = 0;

    for (guint i = 0; i < diff->rows->len; i++) {
        if (diff_has_function(&rows[i]))
            rows[count++] = rows[i];
    }
    g_array_set_size(diff->rows, count);
    g_array_sort_with_data(diff->rows, diff_compare_rows, diff);
}

static void find_namesakes(struct diff *diff)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < diff->rows->len; i++) {
        struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);
        const char *name = diff_row_name(diff, row);
        struct diff_row *other = g_hash_table_lookup(by_name, name);

        if (other)
            row->has_namesake = other->has_namesake = true;
        else
            g_hash_table_insert(by_name, (char *)name, row);
    }
}

struct diff *diff_create(struct trace *before, struct trace *after, const struct query *query,
                         const struct diff_options *options)
{
    struct diff *diff = g_new0(struct diff, 1);
    struct tester *tester = &diff->tester;
    g_auto(RunTable) table;

    diff->sides[SIDE_BEFORE].trace = before;
    diff->sides[SIDE_AFTER].trace = after;
    for (enum side side = 0; side < SIDES; side++) {
        diff->sides[side].query = *query;
        diff->sides[side].runs = g_ptr_array_new();
    }
    diff->options = *options;
    if (!trace_has_wall_time(before) || !trace_has_wall_time(after))
        diff->options.metric = METRIC_CALLS;
    diff->rows = g_array_new(FALSE, TRUE, sizeof(struct diff_row));
    diff->query = query;
    diff->pairing = g_new0(struct pairing, 1);
    *tester = (struct tester){
        .options = diff->options, .sides = diff->sides, .has_cpu_time = diff_has_cpu_time(diff)};
    run_table_init(&table);

    make_rows(diff, &table);
    drift_init(&tester->drift, &table, options->max_drift);
    diff->took_turns = drift_took_turns(&tester->drift);
    diff->drift = tester->drift.hooks;
    diff->drift_limit = fmax(tester->drift.high, -tester->drift.low);
    judge(diff, &table);
    sort_rows(diff);
    find_namesakes(diff);
    return diff;
}

void diff_destroy(struct diff *diff)
{
    drift_clear(&diff->tester.drift);
    pairing_clear(diff->pairing);
    g_free(diff->pairing);
    g_array_unref(diff->rows);
    for (enum side side = 0; side < SIDES; side++) {
        g_ptr_array_unref(diff->sides[side].runs);
        g_clear_pointer(&diff->sides[side].query.hidden_ids, g_hash_table_unref);
    }
    g_free(diff);
}

const char *diff_row_name(const struct diff *diff, const struct diff_row *row)
{
    enum side side = diff_named_side(row);

    return diff_has_function(row)
               ? function_name(diff->sides[side].trace, row->sides[side].function)
               : "(all)";
}

struct diff_causes diff_find_causes(const struct diff *diff, const struct diff_row *row)
{
    const struct profile_sums *old = &row->sides[SIDE_BEFORE].sums;
    const struct profile_sums *new = &row->sides[SIDE_AFTER].sums;
    struct duration before = metric_time(diff->options.metric, old->self, old->total);
    struct duration after = metric_time(diff->options.metric, new->self, new->total);
    double change_ns = (double)(after.wall_ns - before.wall_ns);
    double wait_ns = (double)(after.wait_ns - before.wait_ns);
    double calls_ns = diff_lacks_calls(row) ? 0 : change_ns;

    if (old->calls > 0)
        calls_ns = (double)before.wall_ns * ((double)new->calls / (double)old->calls - 1);
    return (struct diff_causes){calls_ns, change_ns - calls_ns, change_ns - wait_ns, wait_ns};
}

const struct diff_row *diff_largest_new_row(const struct diff *diff)
{
    for (guint i = 0; i < diff->rows->len; i++) {
        const struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        if (row->verdict == VERDICT_NEW && !row->is_counted)
            return row;
    }
    return NULL;
}
