#include "output/calls/by_value.h"

#include "output/calls/value_key.h"
#include "output/cells.h"
#include "output/notices.h"
#include "output/profile_json.h"
#include "output/values.h"

static void add_columns(struct table *table, const struct value_groups *groups)
{
    table_column(table, value_key(groups->variable), NULL, COLUMN_TEXT);
    table_column(table, "calls", "Calls", COLUMN_COUNT);
    table_column(table, "wall_total_ns", "Total", COLUMN_DURATION);
    column_cpu(table, groups->trace, "cpu_total_ns", "CPU");
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        bool is_shown = percentiles[i].is_in_report && percentiles[i].fraction > 0;

        table_column(table, percentiles[i].key, is_shown ? percentiles[i].title : NULL,
                     COLUMN_DURATION);
    }
    table_column(table, "total_error_ns", NULL, COLUMN_DURATION);
    table_column(table, "name", groups->has_several_functions ? "Function" : NULL, COLUMN_NAME);
    table_column(table, NULL, groups->variable, COLUMN_NAME);
}

static void write_row(struct table *table, enum table_format format, struct trace *trace,
                      const struct value_row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);

    table_json(table, value_json(&row->value));
    table_integer(table, (int64_t)row->durations.calls);
    cells_duration(table, trace, row->total);
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        cell_mark_doubt(table, durations_sum(&row->durations));
        table_integer(table, durations_percentile_ns(&row->durations, percentiles[i].fraction));
    }
    table_integer(table, duration_error_ns(row->total));
    table_text(table, function_name_by_id(trace, row->function));
    if (format_is_for_people(format))
        value_append_text(text, &row->value);
    table_text(table, text->str);
}

void value_groups_write(FILE *stream, enum table_format format, const struct value_groups *groups,
                        guint limit)
{
    g_autoptr(Table) table = table_create(stream, format);
    uint32_t shown = limit > 0 ? MIN(limit, groups->count) : groups->count;

    if (format == FORMAT_JSON) {
        table_fields(table, summary_json(groups->trace, &groups->summary));
        table_field(table, "values", json_object_new_int64(groups->count));
        table_field(table, "untimed_calls", json_object_new_uint64(groups->untimed_calls));
    }
    add_columns(table, groups);
    for (uint32_t rank = 0; rank < shown; rank++) {
        struct value_row row = value_groups_row(groups, rank);

        write_row(table, format, groups->trace, &row);
    }
    if (groups->by_cpu)
        table_note(table, "The percentiles are of CPU time.");
    if (shown < groups->count)
        table_note(table, "These are %s of %s values; -n 0 shows all.", text_count(shown).text,
                   text_count(groups->count).text);
    if (groups->untimed_calls > 0)
        table_note(table, "Calls that were not timed are in no row: %s.",
                   text_count((int64_t)groups->untimed_calls).text);
    notices_explain_marks(table, groups->trace, false);
    table_finish(table);
}
