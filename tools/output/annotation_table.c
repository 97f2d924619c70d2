#include "output/annotation_table.h"

#include "output/annotation_notes.h"
#include "output/annotation_text.h"
#include "output/cells.h"
#include "output/profile_json.h"

static const char *const kinds[PART_KINDS] = {
    [PART_OWN] = "own",         [PART_SAMPLED] = "sampled",
    [PART_CALL] = "call",       [PART_UNSAMPLED] = "unsampled",
    [PART_WAITING] = "waiting", [PART_UNTIMED] = "untimed"};

static void cell_line(struct table *table, int line)
{
    cell_integer(table, line, line > 0);
}

static void add_columns(struct table *table)
{
    table_column(table, "function", NULL, COLUMN_TEXT);
    table_column(table, "file", NULL, COLUMN_TEXT);
    table_column(table, "line", NULL, COLUMN_ID);
    table_column(table, "kind", NULL, COLUMN_TEXT);
    table_column(table, "from_line", NULL, COLUMN_ID);
    table_column(table, "callee", NULL, COLUMN_TEXT);
    table_column(table, "inlined", NULL, COLUMN_BOOLEAN);
    table_column(table, "count", NULL, COLUMN_COUNT);
    table_column(table, "wall_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_ns", NULL, COLUMN_DURATION);
    table_column(table, "source", NULL, COLUMN_TEXT);
    table_column(table, "error_ns", NULL, COLUMN_DURATION);
}

/* For CSV and JSON: a row for each part of the annotation. Several functions share the table. */
static void write_rows(struct table *table, struct trace *trace,
                       const struct annotation *annotation, const struct source_file *source,
                       struct line_range range)
{
    for (guint i = 0; i < annotation->parts->len; i++) {
        const struct annotation_part *part =
            &g_array_index(annotation->parts, struct annotation_part, i);

        if (range.first > 0 && (part->line < range.first || part->line > range.last))
            continue;
        table_text(table, function_name(trace, annotation->function));
        table_text(table, annotation->text.definition.file);
        cell_line(table, part->line);
        table_text(table, kinds[part->kind]);
        cell_line(table, part->from_line);
        table_text(table, part->callee ? function_name(trace, part->callee) : NULL);
        table_integer(table, part->is_inlined);
        cell_integer(table, (int64_t)part->count,
                     part->kind == PART_OWN || part->kind == PART_CALL);
        cells_duration(table, trace, part->time);
        table_text(table, source_file_line(source, part->line));
        cell_integer(table, duration_error_ns(part->time), trace_has_wall_time(trace));
    }
}

/* The sums of the function and of the range, and whether the source has changed since the build. */
static json_object *annotation_json(struct trace *trace, const struct annotation *annotation,
                                    const struct source_file *source, struct line_range range)
{
    static const char *const states[] = {[SOURCE_SAME] = "same",
                                         [SOURCE_CHANGED] = "changed",
                                         [SOURCE_NEWER] = "newer",
                                         [SOURCE_MISSING] = "missing"};
    json_object *object = json_object_new_object();

    function_add_json(object, trace, annotation->function);
    json_object_object_add(object, "last_line", json_object_new_int(annotation->text.last_line));
    json_add_text(object, "source_state", states[source->state]);
    json_add_optional(object, "calls", (int64_t)annotation->calls,
                      !annotation_is_only_sampled(annotation));
    json_add_boolean(object, "calls_exact",
                     !annotation->has_inexact_calls && !annotation_is_only_sampled(annotation));
    json_add_integer(object, "counted_calls", (int64_t)annotation->counted_calls);
    json_add_integer(object, "counted_calls_made", (int64_t)annotation->counted_calls_made);
    duration_add_json(object, trace, "_total", annotation->total);
    json_add_optional(object, "total_error_ns", duration_error_ns(annotation->total),
                      trace_has_wall_time(trace));
    json_add_optional(object, "forked_ns", annotation->forked.wall_ns, trace_has_wall_time(trace));
    json_add_optional(object, "inlined_elsewhere_ns", annotation->in_copies.wall_ns,
                      trace->has_samples);
    if (range.first > 0) {
        struct range_sums sums = annotation_sum(annotation, range);
        json_object *lines = json_add_object(object, "lines");

        json_object_object_add(lines, "calls", json_object_new_uint64(sums.calls));
        duration_add_json(lines, trace, "", range_sums_total(sums));
        json_add_optional(lines, "error_ns", duration_error_ns(range_sums_total(sums)),
                          trace_has_wall_time(trace));
        duration_add_json(lines, trace, "_own", sums.own);
        duration_add_json(lines, trace, "_uncertain", sums.uncertain);
    }
    return object;
}

bool annotation_view_filter(struct trace *trace, GPtrArray *annotations,
                            const struct annotation_view *view, GPtrArray *notes, GError **error)
{
    for (guint i = annotations->len; i-- > 0;) {
        const struct annotation *annotation = annotations->pdata[i];
        const struct function_text *text = &annotation->text;
        const char *name = function_name(trace, annotation->function);

        if (text->definition.file && (!view->lines || (view->range.first <= text->last_line &&
                                                       view->range.last >= text->definition.line)))
            continue;
        if (annotations->len == 1 && text->definition.file)
            g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                        "--lines %s is outside %s, which has lines %d-%d of %s", view->lines, name,
                        text->definition.line, text->last_line, text->definition.file);
        else if (annotations->len == 1 && function_source(trace, annotation->function).file)
            g_set_error(
                error, DWELL_ERROR, DWELL_ERROR_FAILED,
                "only line tables were found for %s; under -gsplit-dwarf its .dwo file must "
                "be in place, and older libdw cannot read one that is compressed with zstd",
                name);
        else if (annotations->len == 1)
            g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                        "%s has no debug data; build %s with -g or install its debug package, and "
                        "record again",
                        name, annotation->function->module_name);
        else if (!text->definition.file)
            text_list_add(notes, "left out %s, which has no debug data", name);
        g_ptr_array_remove_index(annotations, i);
    }
    return annotations->len > 0;
}

void annotation_view_write(FILE *stream, struct trace *trace, const GPtrArray *annotations,
                           const struct annotation_view *view, const struct walk_summary *summary)
{
    g_autoptr(Table) table = table_create(stream, view->format);
    json_object *functions = json_object_new_array();

    add_columns(table);
    for (guint i = 0; i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        g_autoptr(SourceFile) source =
            source_file_open(trace, &annotation->text, view->source_maps);
        g_autofree char *doubt = annotation_doubt_source(source);

        if (doubt)
            trace_add_warning(trace, "%s", doubt);
        if (format_is_for_people(view->format)) {
            fputs(i > 0 ? "\n" : "", stream);
            annotation_write_text(stream, trace, annotation, source, view->range, view->shows_all);
        } else {
            write_rows(table, trace, annotation, source, view->range);
            json_object_array_add(functions,
                                  annotation_json(trace, annotation, source, view->range));
        }
    }
    table_field(table, "functions", functions);
    table_fields(table, summary_json(trace, summary));
    if (!format_is_for_people(view->format))
        table_finish(table);
}
