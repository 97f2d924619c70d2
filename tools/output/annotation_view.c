#include "output/annotation_view.h"

#include "output/profile_json.h"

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
                        "%s has no debug data; build %s with -g and record again", name,
                        annotation->function->module_name);
        else if (!text->definition.file)
            text_list_add(notes, "left out %s, which has no debug data", name);
        g_ptr_array_remove_index(annotations, i);
    }
    return annotations->len > 0;
}

static void warn_of_source(struct trace *trace, const struct source_file *source)
{
    if (source->state == SOURCE_MISSING)
        trace_add_warning(trace, "cannot read %s; if it has moved, use --source-map OLD=NEW",
                          source->path);
    else if (source->state == SOURCE_CHANGED)
        trace_add_warning(trace, "%s has changed since it was compiled, so lines may not match",
                          source->path);
    else if (source->state == SOURCE_NEWER)
        trace_add_warning(trace,
                          "%s is newer than the trace; if it has changed, lines may not match",
                          source->path);
}

void annotation_view_write(FILE *stream, struct trace *trace, const GPtrArray *annotations,
                           const struct annotation_view *view, const struct walk_summary *summary)
{
    g_autoptr(Table) table = table_create(stream, view->format);
    json_object *functions = json_object_new_array();

    annotation_columns(table);
    for (guint i = 0; i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        g_autoptr(SourceFile) source =
            source_file_open(trace, &annotation->text, view->source_maps);

        warn_of_source(trace, source);
        if (format_is_for_people(view->format)) {
            fputs(i > 0 ? "\n" : "", stream);
            annotation_write_text(stream, trace, annotation, source, view->range);
        } else {
            annotation_write_rows(table, trace, annotation, source, view->range);
            json_object_array_add(functions,
                                  annotation_json(trace, annotation, source, view->range));
        }
    }
    table_field(table, "functions", functions);
    table_fields(table, summary_json(trace, summary));
    if (!format_is_for_people(view->format))
        table_finish(table);
}
