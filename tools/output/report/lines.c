#include "output/report/lines.h"

#include "analysis/source/line_profile.h"
#include "common/base/text.h"
#include "output/notices.h"
#include "output/profile_json.h"
#include "symbols/names.h"

static const struct {
    const char *key, *label;
} kinds[LINE_KINDS] = {
    [LINE_KNOWN] = {"line", NULL},
    [LINE_UNKNOWN] = {"no_line", "(no line data)"},
    [LINE_HIDDEN] = {"hidden", "(hidden callees)"},
    [LINE_UNSAMPLED] = {"unsampled", "(no samples)"},
    [LINE_WAITING] = {"waiting", "(waiting)"},
};

bool report_lines_have(enum measure measure)
{
    enum measure_kind kind = measure_kinds[measure];

    return measure == MEASURE_NAME || kind == KIND_WALL || kind == KIND_CPU || kind_is_wait(kind);
}

static int compare_lines(const void *first, const void *second, void *data)
{
    const struct line_row *a = first, *b = second;
    const struct report *report = data;
    struct measurement left = measure_row(report->sort, NULL, &a->row);
    struct measurement right = measure_row(report->sort, NULL, &b->row);
    int64_t difference = (right.value - right.idle_ns) - (left.value - left.idle_ns);

    if (difference != 0)
        return difference < 0 ? -1 : 1;
    return line_rows_compare(report->profile->trace, a, b);
}

static char *name_function(const struct report *report, const struct function *function)
{
    return report->has_full_names && function->has_symbol
               ? name_full(function->symbol)
               : g_strdup(function_name(report->profile->trace, function));
}

static void add_columns(const struct report *report, struct table *table, bool is_for_people)
{
    const struct trace *trace = report->profile->trace;
    unsigned name_type = report->is_wide || report->has_full_names ? COLUMN_TEXT : COLUMN_NAME;

    if (is_for_people) {
        table_column(table, NULL, "Share", COLUMN_PERCENT);
        table_column(table, NULL, "Self", COLUMN_DURATION);
        column_cpu(table, trace, NULL, "CPU");
        table_column(table, NULL, "Error", COLUMN_DURATION);
        table_column(table, NULL, "Line", COLUMN_TEXT);
        table_column(table, NULL, "Function", name_type);
        return;
    }
    table_column(table, "file", NULL, COLUMN_TEXT);
    table_column(table, "line", NULL, COLUMN_ID);
    table_column(table, "kind", NULL, COLUMN_TEXT);
    columns_function(table);
    table_column(table, "inlined", NULL, COLUMN_TEXT);
    table_column(table, "wall_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "wait_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "idle_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "error_ns", NULL, COLUMN_DURATION);
    table_column(table, "sampled", NULL, COLUMN_BOOLEAN);
    table_column(table, "blocked_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "runnable_self_ns", NULL, COLUMN_DURATION);
    if (report->has_full_names)
        table_column(table, "full_name", NULL, COLUMN_TEXT);
}

static void write_for_programs(const struct report *report, struct table *table,
                               const struct line_row *line)
{
    struct trace *trace = report->profile->trace;
    const struct profile_sums *sums = &line->row.sums;

    table_text(table, line->line.file);
    cell_integer(table, line->line.line, line->kind == LINE_KNOWN);
    table_text(table, kinds[line->kind].key);
    cells_function(table, trace, line->row.function);
    table_text(table, line->inlined ? function_name(trace, line->inlined) : NULL);
    cells_duration(table, trace, sums->self);
    cell_integer(table, sums->self.wait_ns, trace_has_cpu_time(trace));
    cell_integer(table, sums->idle_self_ns, trace_has_cpu_time(trace));
    table_integer(table, duration_error_ns(sums->self));
    table_integer(table, duration_is_sampled(sums->self));
    cell_integer(table, duration_blocked_ns(sums->self), trace_splits_waits(trace));
    cell_integer(table, duration_runnable_ns(sums->self), trace_splits_waits(trace));
    if (report->has_full_names) {
        g_autofree char *name = name_function(report, line->row.function);

        table_text(table, name);
    }
}

static void write_for_people(const struct report *report, struct table *table,
                             const struct line_row *line)
{
    enum measure shared = report->sort == MEASURE_NAME ? MEASURE_SELF : report->sort;
    struct measurement share = measure_row(shared, NULL, &line->row);
    const char *file = line->line.file;
    g_autofree char *place =
        file ? g_strdup_printf("%s:%d", report->is_wide ? file : text_file_name(file),
                               line->line.line)
             : g_strdup(kinds[line->kind].label);
    g_autofree char *name = name_function(report, line->row.function);
    g_autofree char *inlined = line->inlined ? name_function(report, line->inlined) : NULL;
    g_autofree char *both = inlined ? g_strdup_printf("%s in %s", inlined, name) : NULL;

    cell_share(table, share.value, share.idle_ns,
               measure_share_base_ns(shared, &report->profile->summary));
    cells_duration(table, report->profile->trace, line->row.sums.self);
    table_integer(table, duration_error_ns(line->row.sums.self));
    table_decorate(table, file ? STYLE_PLAIN : STYLE_DIM, 0);
    table_text(table, place);
    table_text(table, both ? both : name);
}

void report_write_lines(const struct report *report, guint limit, struct table *table,
                        enum table_format format)
{
    const struct profile *profile = report->profile;
    g_autoptr(GArray) lines = line_profile_create(profile, report->query);
    guint shown = limit == 0 ? lines->len : MIN(lines->len, limit);
    bool is_for_people = format_is_for_people(format);
    g_autofree char *more = text_quantity(lines->len - shown, "more row", "more rows");
    g_autofree char *idle = notice_of_idle_threads(&profile->summary, NULL);

    g_array_sort_with_data(lines, compare_lines, (void *)report);
    table_fields(table, summary_json(profile->trace, &profile->summary));
    if (idle)
        table_note(table, "%s", idle);
    if (is_for_people && shown == 0) {
        table_note(table, "There are no lines to show.");
        return;
    }
    add_columns(report, table, is_for_people);
    for (guint i = 0; i < shown; i++) {
        (is_for_people ? write_for_people : write_for_programs)(
            report, table, &g_array_index(lines, struct line_row, i));
    }
    notices_explain_marks(table, profile->trace, profile->summary.is_divided);
    if (shown < lines->len)
        table_note(table, "%s; --limit 0 shows all.", more);
}
