/* dwell view: a trace, or a comparison of two, as one HTML page. */
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/page/page.h"

static struct query query;
static int metric = METRIC_NOT_GIVEN;
static bool is_diff;
static char *output;

static const struct cli_option options[] = {
    {"output", 'o', OPTION_FILE, &output, "FILE", "Write to FILE, and open no browser", NULL},
    {"diff", 0, OPTION_FLAG, &is_diff, NULL, "Compare two traces, BEFORE and AFTER", NULL},
    {"metric", 0, OPTION_CHOICE, &metric, "METRIC", "What --diff compares", metric_names},
    INLINED_OPTION(query),
    IDLE_OPTION(query),
    QUERY_OPTIONS(query),
    {0},
};

/* The page goes in the current directory: dwell.trace gives dwell.trace.html. */
static char *default_output(const char *trace_path)
{
    g_autofree char *absolute = g_canonicalize_filename(trace_path, NULL);
    g_autofree char *name = g_path_get_basename(absolute);

    return g_strconcat(name, is_diff ? ".diff.html" : ".html", NULL);
}

static bool write_trace(FILE *stream, char **paths, GError **error)
{
    g_autoptr(Trace) trace = reading_open(paths, &query, error);

    if (!trace)
        return false;
    query.names_inherited_frames = true;
    page_write_trace(stream, trace, &query);
    reading_finish(trace, &query);
    return true;
}

static bool write_diff(FILE *stream, char **paths, GError **error)
{
    g_autoptr(Trace) before = comparing_open(paths[0], &query, metric, error);
    g_autoptr(Trace) after = before ? comparing_open(paths[1], &query, metric, error) : NULL;
    struct diff_options comparison = DIFF_OPTIONS_DEFAULT;

    if (!after)
        return false;
    if (metric != METRIC_NOT_GIVEN)
        comparison.metric = metric_of_choice(metric);

    g_autoptr(Diff) diff = diff_create(before, after, &query, &comparison);
    if (!comparing_check(diff, paths, &query, error))
        return false;
    page_write_diff(stream, diff, &query);
    comparing_finish(diff, paths, &query);
    return true;
}

static int run(char **arguments, GError **error)
{
    guint count = g_strv_length(arguments);

    if (is_diff && count != 2)
        return cli_misuse(error, "--diff needs two traces, BEFORE and AFTER");
    if (!is_diff && count > 1)
        return cli_misuse(error, "name one trace, or compare two with --diff");
    if (!is_diff && metric != METRIC_NOT_GIVEN)
        return cli_misuse(error, "--metric needs --diff");

    g_autofree char *last = reading_choose(arguments[is_diff], error);
    if (!last)
        return STATUS_FAILED;

    g_autofree char *path = output ? g_strdup(output) : default_output(last);
    g_autoptr(Destination) destination = destination_open(path, error);
    if (!destination ||
        !(is_diff ? write_diff(destination->stream, arguments, error)
                  : write_trace(destination->stream, (char *[]){last, NULL}, error)) ||
        !destination_commit(destination, error))
        return STATUS_FAILED;
    if (!output) {
        cli_say("wrote %s", path);
        browser_open(path);
    }
    return STATUS_OK;
}

const struct command view_command = {
    .name = "view",
    .summary = "Write a trace as one HTML page",
    .usage = "[TRACE | --diff BEFORE AFTER]",
    .description =
        "Writes a page with a flame graph, a timeline and a table of functions. It needs no "
        "network and no server, so it can be attached to a bug report.\n\n"
        "Without -o, the page is named after the trace, as in dwell.trace.html, and is opened "
        "with $BROWSER, or with xdg-open if there is a display.",
    .examples =
        (const struct example[]){
            {"dwell view", "Look at the newest trace in a browser."},
            {"dwell view --from 2s --to 2.1s -o stall.html", "Save a tenth of a second in detail."},
            {"dwell view --diff before.trace after.trace", "See what changed."},
            {0},
        },
    .options = options,
    .max_arguments = 2,
    .run = run,
};
