/* dwell annotate: which lines of this function took the time? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/annotation_table.h"
#include "output/profile_json.h"

#include <string.h>

static struct query query;
static int format;
static char *output, *lines;
static char **source_maps;

static const struct cli_option options[] = {
    {"lines", 'l', OPTION_TEXT, &lines, "FIRST-LAST", "Show only these lines, and their sum", NULL},
    {"source-map", 0, OPTION_LIST, &source_maps, "OLD=NEW",
     "Look in directory NEW for sources that were in OLD", NULL},
    QUERY_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

static bool parse_range(const char *text, struct line_range *range)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    gint64 first, last;

    if (!ends[0] || !g_ascii_string_to_signed(ends[0], 10, 1, G_MAXINT - 1, &first, NULL) ||
        !g_ascii_string_to_signed(ends[ends[1] != NULL], 10, first, G_MAXINT - 1, &last, NULL))
        return false;
    *range = (struct line_range){(int)first, (int)last};
    return true;
}

/* Drops the functions that have no lines to show, and says why if that is all of them. */
static bool keep_showable(struct trace *trace, GPtrArray *annotations, struct line_range range,
                          GError **error)
{
    for (guint i = annotations->len; i-- > 0;) {
        const struct annotation *annotation = annotations->pdata[i];
        const struct function_text *text = &annotation->text;
        const char *name = function_name(trace, annotation->function);

        if (text->definition.file &&
            (!lines || (range.first <= text->last_line && range.last >= text->definition.line)))
            continue;
        if (annotations->len == 1 && text->definition.file)
            cli_fail(error, "--lines %s is outside %s, which has lines %d-%d of %s", lines, name,
                     text->definition.line, text->last_line, text->definition.file);
        else if (annotations->len == 1 && function_source(trace, annotation->function).file)
            cli_fail(error,
                     "only line tables were found for %s; under -gsplit-dwarf its .dwo file must "
                     "be in place, and older libdw cannot read one that is compressed with zstd",
                     name);
        else if (annotations->len == 1)
            cli_fail(error, "%s has no debug data; build %s with -g and record again", name,
                     annotation->function->module_name);
        else if (!text->definition.file)
            cli_say("left out %s, which has no debug data", name);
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

static void write_annotations(FILE *stream, struct trace *trace, const GPtrArray *annotations,
                              struct line_range range)
{
    g_autoptr(Table) table = table_create(stream, format);
    json_object *functions = json_object_new_array();
    struct walk_summary summary = walk_summarise(trace, &query);

    reading_give_notices(stream, format, trace, &query, &summary);
    annotation_columns(table);
    for (guint i = 0; i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        g_autoptr(SourceFile) source = source_file_open(trace, &annotation->text, source_maps);

        warn_of_source(trace, source);
        if (format_is_for_people(format)) {
            fputs(i > 0 ? "\n" : "", stream);
            annotation_write_text(stream, trace, annotation, source, range);
        } else {
            annotation_write_rows(table, trace, annotation, source, range);
            json_object_array_add(functions, annotation_json(trace, annotation, source, range));
        }
    }
    table_field(table, "functions", functions);
    table_fields(table, summary_json(trace, &summary));
    if (!format_is_for_people(format))
        table_finish(table);
}

static int run(char **arguments, GError **error)
{
    struct line_range range = {0};

    if (lines && !parse_range(lines, &range))
        return cli_misuse(error, "--lines takes a line or a range such as 1673-1678, not '%s'",
                          lines);
    for (char **map = source_maps; map && *map; map++)
        if (!strchr(*map, '='))
            return cli_misuse(error, "--source-map takes OLD=NEW, not '%s'", *map);

    g_autoptr(Trace) trace = reading_open(arguments + 1, &query, error);
    if (!trace)
        return STATUS_FAILED;
    if (!(trace->features & DWELL_FEATURE_CALL_SITES))
        return cli_fail(error, "this trace does not say where calls were made; record it with "
                               "'dwell record --call-sites'");

    g_autoptr(Destination) destination = destination_open(output, error);
    if (!destination)
        return STATUS_FAILED;

    g_autoptr(GPtrArray) annotations = annotations_create(trace, &query, arguments[0]);
    if (annotations->len == 0)
        return function_argument_fail(trace, arguments[0], error);
    if (!keep_showable(trace, annotations, range, error))
        return STATUS_FAILED;
    write_annotations(destination->stream, trace, annotations, range);
    reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show which lines of a function took the time",
    .usage = "FUNCTION [TRACE...]",
    .description =
        "Prints a function's source with the calls and the time of each line that calls, inlined "
        "callees included. Above such a line is the function's own time since the call before. "
        "Together they add up to the function's total.\n\n"
        "It needs a program built with -g and a trace recorded with --call-sites.",
    .examples =
        (const struct example[]){
            {"dwell annotate render", "All of render."},
            {"dwell annotate render --lines 1673-1678", "One loop in it, and its sum."},
            {"dwell annotate render --source-map /build/app=.", "With sources that have moved."},
            {0},
        },
    .options = options,
    .min_arguments = 1,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
