#include "output/report/data.h"

#include "output/profile_json.h"
#include "symbols/names.h"

static void add_spread(json_object *object, struct rank_spread spread)
{
    json_add_integer(object, "rank_min", spread.min);
    json_add_integer(object, "rank_mean", spread.mean);
    json_add_integer(object, "rank_max", spread.max);
    json_add_integer(object, "min_rank", spread.min_rank);
    json_add_integer(object, "max_rank", spread.max_rank);
}

static json_object *row_json(const struct report *report, const struct profile_row *row)
{
    json_object *object = profile_row_json(report->profile, row);

    if (row->function && report->has_full_names) {
        g_autofree char *name = row->function->has_symbol ? name_full(row->function->symbol) : NULL;

        json_add_text(object, "full_name", name ? name : row->function->symbol);
    }
    for (int i = 0; report->durations && i < PERCENTILE_COUNT; i++) {
        int64_t ns = report_percentile_ns(report, row, &percentiles[i]);

        if (percentiles[i].is_in_report)
            json_add_optional(object, percentiles[i].key, ns, ns >= 0);
    }
    if (report->ranks)
        add_spread(object, ranks_spread(report->ranks, row->function));
    return object;
}

void report_write_for_programs(const struct report *report, struct table *table)
{
    const struct profile *profile = report->profile;
    const struct profile_row blank = {
        .function = report->rows == ROWS_BY_FUNCTION ? trace_function(profile->trace, FUNCTION_ROOT)
                                                     : NULL};

    table_fields(table, summary_json(profile->trace, &profile->summary));
    if (report->ranks) {
        table_field(table, "ranks", json_object_new_int64(report->ranks->count));
        table_field(table, "rank_measure", text_json(measure_names[report->sort]));
    }
    table_columns_like(table, row_json(report, report->shown ? report_row(report, 0) : &blank));
    for (guint i = 0; i < report->shown; i++)
        table_json_row(table, row_json(report, report_row(report, i)));
}
