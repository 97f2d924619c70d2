/* dwell annotate: which lines of this function took the time? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/annotation_table.h"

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

static int run(char **arguments, GError **error)
{
    struct annotation_view view = {.format = format, .lines = lines, .source_maps = source_maps};

    if (lines && !parse_range(lines, &view.range))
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

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    bool has_any = annotation_view_filter(trace, annotations, &view, notes, error);

    cli_say_each(notes);
    if (!has_any)
        return STATUS_FAILED;

    struct walk_summary summary = walk_summarise(trace, &query);

    reading_give_notices(destination->stream, format, trace, &query, &summary);
    annotation_view_write(destination->stream, trace, annotations, &view, &summary);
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
