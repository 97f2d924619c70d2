#include "analysis/diff/counted_rows.h"

/* Less time than this cannot change the verdict on the smallest row that is tested. */
bool counted_rows_include(const struct diff_options *options, const struct profile *profile,
                          const struct profile_row *row)
{
    double least_ns =
        options->min_share * options->min_effect / 2 * (double)profile->summary.cpu_ns;

    if (profile->summary.is_divided)
        return metric_form(options->metric) == METRIC_PER_CALL &&
               profile_sums_lack_calls(&row->sums);
    return options->metric != METRIC_CALLS && !profile_sums_lack_time(&row->sums) &&
           (double)row->sums.counted.own_most_ns > least_ns;
}

static struct diff_row *row_of(const struct counted_rows_input *input, enum side side,
                               uint32_t function)
{
    return &g_array_index(input->rows, struct diff_row,
                          pairing_find(input->pairing, side, function));
}

static void read_run_again(const struct counted_rows_input *input, enum side side, guint index,
                           struct run_figures *run)
{
    struct diff_trace *own = &input->sides[side];
    struct query query = own->query;

    query.functions = query.modules = NULL;

    g_autoptr(Profile) profile =
        profile_create(own->trace, own->runs->pdata[index], &query, ROWS_BY_FUNCTION);

    for (guint i = 0; i < run->rows->len; i++) {
        struct figures *figures = &g_array_index(run->rows, struct figures, i);

        figures->self = figures->total;
        figures->idle_self_ns = figures->idle_total_ns;
        if (!g_array_index(input->rows, struct diff_row, i).is_counted)
            *figures = (struct figures){0};
    }
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        run_figures_add(run, pairing_find(input->pairing, side, row->function->id),
                        figures_of(&row->sums));
    }
}

void counted_rows_settle(const struct counted_rows_input *input)
{
    bool has_any = false;
    GHashTableIter each;
    void *id;

    for (enum side side = 0; side < SIDES; side++) {
        for (g_hash_table_iter_init(&each, input->counted[side]);
             g_hash_table_iter_next(&each, &id, NULL);)
            has_any = row_of(input, side, GPOINTER_TO_UINT(id))->is_counted = true;
    }
    for (enum side side = 0; side < SIDES && has_any; side++) {
        struct diff_trace *own = &input->sides[side];

        own->query.hidden_ids = g_hash_table_new(NULL, NULL);
        for (uint32_t function = 1; function < trace_function_count(own->trace); function++) {
            if (row_of(input, side, function)->is_counted)
                g_hash_table_add(own->query.hidden_ids, GUINT_TO_POINTER(function));
        }
        for (guint i = 0; i < own->runs->len; i++)
            read_run_again(input, side, i, run_table_run(input->table, side, i));
    }
}
