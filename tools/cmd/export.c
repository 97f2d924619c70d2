/* dwell export: a trace in the formats of other tools. */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/export/formats.h"

#include <unistd.h>

enum { UNSET = -1 };

static struct query query;
static int format = UNSET, weight = UNSET, limit = UNSET;
static int64_t min_duration_ns = UNSET;
static bool wants_folded, wants_diff;
static char *output;

static const struct cli_option options[] = {
    {"format", 0, OPTION_CHOICE, &format, "FORMAT", "What to write, if FILE's name does not tell",
     export_format_names},
    OUTPUT_OPTION(output),
    {"metric", 0, OPTION_CHOICE, &weight, "METRIC", "What a profile shows (default: wall)",
     weight_names},
    {"min-duration", 't', OPTION_DURATION, &min_duration_ns, "TIME",
     "Leave shorter calls out of a timeline; 0 keeps all", NULL},
    {"limit", 'n', OPTION_COUNT, &limit, "N",
     "Keep N calls of a timeline, paths for speedscope or functions for dot; 0 keeps all", NULL},
    {"fold", 0, OPTION_FLAG, &wants_folded, NULL, "Show each recursion as one level of a stack",
     NULL},
    {"diff", 0, OPTION_FLAG, &wants_diff, NULL, "Compare two traces, as svg or folded", NULL},
    INLINED_OPTION(query),
    QUERY_OPTIONS(query),
    {0},
};

static int check_usage(char **arguments, GError **error)
{
    if (format == UNSET) {
        g_autofree char *names = g_strjoinv(", ", (char **)export_format_names);

        return cli_misuse(error, "choose a format with --format: %s", names);
    }

    unsigned traits = export_formats[format].traits;
    const struct {
        const char *name;
        bool is_given, applies;
    } uses[] = {
        {"metric", weight != UNSET, !(traits & EXPORT_IS_TIMELINE)},
        {"min-duration", min_duration_ns != UNSET, traits & EXPORT_IS_TIMELINE},
        {"limit", limit != UNSET, export_formats[format].default_limit > 0},
        {"inlined", query.shows_inlined, !(traits & EXPORT_IS_TIMELINE)},
        {"fold", wants_folded, traits & EXPORT_HAS_STACKS},
        {"diff", wants_diff, traits & EXPORT_COMPARES},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (uses[i].is_given && !uses[i].applies)
            return cli_misuse(error, "--%s does not apply to the %s format", uses[i].name,
                              export_format_names[format]);
    }
    if (limit != UNSET && min_duration_ns != UNSET)
        return cli_misuse(error, "--limit chooses a minimum duration; give it or --min-duration");
    if (wants_diff && g_strv_length(arguments) != 2)
        return cli_misuse(error, "--diff needs two traces, BEFORE and AFTER");
    return STATUS_OK;
}

static int choose_weight(struct export_job *job, GError **error)
{
    const struct trace *trace =
        job->before && job->before->clock > job->trace->clock ? job->before : job->trace;
    bool has_times = trace_has_wall_time(trace);

    if (export_formats[format].traits & EXPORT_IS_TIMELINE && !has_times)
        return cli_fail(error, "a trace recorded with --clock=none has no timeline; record it "
                               "again, or export its calls in another format");
    job->weight = weight != UNSET ? weight : has_times ? WEIGHT_WALL : WEIGHT_CALLS;
    if (!weight_is_recorded(job->weight, trace))
        return cli_fail(error,
                        "--metric %s needs a clock that --clock=%s did not record; choose "
                        "another metric, or record again",
                        weight_names[job->weight], has_times ? "wall" : "none");
    if (weight == UNSET && !has_times)
        cli_say("the trace has no times, so this shows calls");
    return STATUS_OK;
}

static int write_export(struct export_job *job, GError **error)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Destination) destination = destination_open(output, error);

    if (!destination)
        return STATUS_FAILED;
    if (export_formats[format].traits & EXPORT_IS_BINARY && isatty(fileno(destination->stream)))
        return cli_misuse(error, "the %s format is binary; name a file with -o",
                          export_format_names[format]);
    if (export_formats[format].traits & EXPORT_IS_TIMELINE)
        reading_streams_to(destination->stream, &query);
    job->stream = destination->stream;
    job->notices = notices;
    job->notes = notes;
    export_formats[format].write(job);
    if (!destination_commit(destination, error))
        return STATUS_FAILED;
    if (job->is_empty)
        cli_say("there are no calls to export");
    cli_say_each(notices);
    cli_say_each(notes);
    if (job->before)
        reading_warn(job->before);
    reading_finish(job->trace, &query);
    return STATUS_OK;
}

static int run(char **arguments, GError **error)
{
    g_autoptr(Trace) before = NULL;
    g_autoptr(Trace) trace = NULL;

    if (format == UNSET && output)
        format = export_format_of_file(output);
    if (check_usage(arguments, error) != STATUS_OK)
        return STATUS_USAGE;
    query.names_inherited_frames = !wants_diff;
    if (wants_diff && !(before = reading_open((char *[]){arguments[0], NULL}, &query, error)))
        return STATUS_FAILED;
    trace = reading_open(arguments + wants_diff, &query, error);
    if (!trace)
        return STATUS_FAILED;

    struct export_job job = {
        .trace = trace,
        .before = before,
        .query = &query,
        .recursion = wants_folded ? RECURSION_FOLDED : RECURSION_UNFOLDED,
        .limit = limit == UNSET ? export_formats[format].default_limit : limit,
        .min_duration_ns = min_duration_ns,
    };

    if (choose_weight(&job, error) != STATUS_OK)
        return STATUS_FAILED;
    return write_export(&job, error);
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a trace for another viewer",
    .usage = "[TRACE...]",
    .description =
        "Writes a timeline (perfetto, chrome), a profile of stacks (speedscope, pprof, folded), a "
        "call graph (callgrind, dot) or a flame graph (svg). Profiles hold the numbers of 'dwell "
        "report'. Timelines hold true times, with the tracer's own cost left in."
        "\n\n"
        "Viewers cannot load very large timelines, so by default the shortest calls are left out "
        "until the rest fit, and stderr says how many.",
    .examples =
        (const struct example[]){
            {"dwell export -o app.pftrace", "Write a timeline for Perfetto."},
            {"dwell export --format chrome --from 2s --to 2.1s --min-duration 0 -o part.json",
             "Write every call of a tenth of a second."},
            {"dwell export --format pprof -o app.pb.gz",
             "Write calls and times per stack for pprof."},
            {"dwell export --metric cpu -o cpu.svg", "Draw a flame graph of CPU time."},
            {"dwell export --diff -o change.svg before.trace after.trace",
             "Draw a differential flame graph."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
