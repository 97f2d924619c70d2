/* dwell annotate: which lines of this function took the time? */
#include "analysis/source/annotate.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/annotation_table.h"

static struct query query;
static int format;
static bool shows_all;
static char *output, *lines;
static char **source_maps;

static const struct cli_option options[] = {
    {"lines", 'l', OPTION_TEXT, &lines, "FIRST-LAST", "Show only these lines, and their sum", NULL},
    {"all", 'a', OPTION_FLAG, &shows_all, NULL, "Show cold lines too, which are otherwise folded",
     NULL},
    {"inlined", 0, OPTION_FLAG, &query.shows_inlined, NULL,
     "Add the copies of the function that are inlined in others", NULL},
    SOURCE_MAP_OPTION(source_maps),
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
    struct annotation_view view = {
        .format = format, .lines = lines, .source_maps = source_maps, .shows_all = shows_all};

    if (lines && !parse_range(lines, &view.range))
        return cli_misuse(error, "--lines takes a line or a range such as 1673-1678, not '%s'",
                          lines);
    if (!options_check_source_maps(source_maps, error))
        return STATUS_USAGE;

    g_autoptr(Trace) trace = reading_open(arguments + 1, &query, error);
    if (!trace)
        return STATUS_FAILED;
    if (!annotate_can_find_lines(trace))
        return cli_fail(error, "lines come from samples, or from 'dwell record --call-sites'; %s",
                        reading_advise_on_samples(trace));

    g_autoptr(Destination) destination = destination_open(output, error);
    if (!destination)
        return STATUS_FAILED;

    struct walk_summary summary;
    g_autoptr(GPtrArray) annotations = annotate_functions(trace, &query, arguments[0], &summary);
    if (annotations->len == 0)
        return function_argument_fail(trace, &query, arguments[0], error);

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    bool has_any = annotation_view_filter(trace, annotations, &view, notes, error);

    cli_say_each(notes);
    if (!has_any)
        return STATUS_FAILED;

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
        "Prints a function's source with the time that samples found on each line. Time in inlined "
        "code counts for the line that it was inlined at, and the inlined function is named. The "
        "hottest lines come first, and cold stretches are folded.\n\n"
        "After record --call-sites, each line also has its calls and their time. Above such a line "
        "is the own time since the call before that samples do not place. Together they add up to "
        "the function's total.\n\n"
        "It needs a program built with -g, and a trace with samples or call sites.",
    .examples =
        (const struct example[]){
            {"dwell annotate render", "Where render's own time goes."},
            {"dwell annotate render --lines 1673-1678", "One loop in it, and its sum."},
            {"dwell annotate render --source-map /build/app=.", "With sources that have moved."},
            {0},
        },
    .options = options,
    .min_arguments = 1,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
