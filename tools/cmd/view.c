/* dwell view: a trace, or a comparison of two, as one HTML page. */
#include "analysis/paths/call_graph.h"
#include "cli/browser.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/page/page.h"
#include "serve/trace_server.h"
#include "trace/event_curve.h"

enum { FEW_EVENTS = 1000000 };

static struct query query;
static int metric = METRIC_NOT_GIVEN;
static int port;
static bool is_diff, serves;
static char *output;
static char **source_maps;

static const struct cli_option options[] = {
    {"output", 'o', OPTION_FILE, &output, "FILE", "Write to FILE, and open no browser", NULL},
    {"serve", 0, OPTION_FLAG, &serves, NULL, "Serve the page, with every call at hand", NULL},
    {"port", 0, OPTION_COUNT, &port, "N", "The port of --serve (default: any free one)", NULL},
    SOURCE_MAP_OPTION(source_maps),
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

/* The count of events is an estimate, and a call can span a range that has none. */
static bool is_range_empty(struct trace *trace)
{
    struct query all = {.range = query.range, .raw = true};

    if ((all.range.start_ns == 0 && all.range.end_ns == 0) ||
        event_curve_count(trace->event_curve, query_range(&all, trace)) > FEW_EVENTS)
        return false;

    g_autoptr(CallGraph) graph = call_graph_create(trace, NULL, &all);

    return graph->functions->len == 0;
}

static struct trace *open_trace(char *path, GError **error)
{
    g_autoptr(Trace) trace = reading_open((char *[]){path, NULL}, &query, error);

    query.names_inherited_frames = true;
    if (!trace)
        return NULL;
    if (serves && trace_is_running(trace))
        return g_steal_pointer(&trace);
    if (trace->threads->len == 0)
        cli_fail(error, "%s holds no calls; 'dwell info' says what was traced", path);
    else if (query.range.start_ns >= trace->span.end_ns)
        cli_fail(error, "--from is past the end of this trace, which lasts %s",
                 text_duration(trace->span.end_ns).text);
    else if (is_range_empty(trace))
        cli_fail(error, "no traced call ran from %s to %s; this trace lasts %s",
                 text_duration(query.range.start_ns).text,
                 text_duration(query_range(&query, trace).end_ns).text,
                 text_duration(trace->span.end_ns).text);
    else
        return g_steal_pointer(&trace);
    reading_warn(trace);
    return NULL;
}

static int serve(char *path, GError **error)
{
    struct trace *trace = open_trace(path, error);

    if (trace)
        trace_server_run(trace, &(struct serve_options){path, &query, port, source_maps}, error);
    return STATUS_FAILED;
}

static bool write_trace(FILE *stream, char *path, GError **error)
{
    g_autoptr(Trace) trace = open_trace(path, error);

    if (!trace)
        return false;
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
    if (serves && (is_diff || output))
        return cli_misuse(error, "--serve goes with neither --diff nor -o");
    if (!serves && (port || source_maps))
        return cli_misuse(error, "--port and --source-map need --serve");
    if (port > G_MAXUINT16)
        return cli_misuse(error, "--port takes a number up to %d", G_MAXUINT16);
    if (!options_check_source_maps(source_maps, error))
        return STATUS_USAGE;

    g_autofree char *last = reading_choose(arguments[is_diff], error);
    if (!last)
        return STATUS_FAILED;
    if (serves)
        return serve(last, error);

    g_autofree char *path = output ? g_strdup(output) : default_output(last);
    g_autoptr(Destination) destination = destination_open(path, error);
    if (!destination ||
        !(is_diff ? write_diff(destination->stream, arguments, error)
                  : write_trace(destination->stream, last, error)) ||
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
    .summary = "Show a trace as an HTML page",
    .usage = "[TRACE | --diff BEFORE AFTER]",
    .description =
        "Writes a page with a flame graph, a timeline and a table of functions. It needs no "
        "network and no server, so it can be attached to a bug report.\n\n"
        "Without -o, the page is named after the trace, as in dwell.trace.html, and is opened "
        "with $BROWSER, or with xdg-open if there is a display.\n\n"
        "A file has room only for the longer calls. With --serve, dwell prints an address on this "
        "machine and reads each range when the page asks for it, so zooming ends at single calls. "
        "The page can then also show source lines, and follow a running recording.",
    .examples =
        (const struct example[]){
            {"dwell view", "Look at the newest trace in a browser."},
            {"dwell view --from 2s --to 2.1s -o stall.html", "Save a tenth of a second in detail."},
            {"dwell view --serve", "Zoom in to any call of a long trace."},
            {"dwell view --diff before.trace after.trace", "See what changed."},
            {0},
        },
    .options = options,
    .max_arguments = 2,
    .run = run,
};
