/* dwell calls: how long did each call take? */
#include "analysis/profile.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/function_argument.h"
#include "cli/reading.h"
#include "output/calls/by_value.h"
#include "output/calls/csv.h"
#include "output/calls/json.h"
#include "output/calls/text.h"
#include "values/spec.h"

#include <errno.h>

enum { SORT_BY_WALL, SORT_BY_CPU, SLOWEST_MAX = 1000 };
enum { UNSET = -1, SLOWEST_SHOWN = 3, VALUES_FOR_PEOPLE = 30 };

static const char *const sort_names[] = {"wall", "cpu", NULL};

static struct query query;
static int format, sort, slowest = UNSET;
static char *output, *by;

static const struct cli_option options[] = {
    {"by", 0, OPTION_TEXT, &by, "ARGUMENT", "One row for each value of ARGUMENT, or of 'return'",
     NULL},
    {"slowest", 'n', OPTION_COUNT, &slowest, "N",
     "Show the N slowest calls (default: 3), or N values", NULL},
    {"sort", 's', OPTION_CHOICE, &sort, "CLOCK", "The clock of the histogram and the slowest calls",
     sort_names},
    QUERY_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

/* Whether any of the functions was only counted, or has callees that were. */
static bool meets_counted_calls(const struct call_statistics *statistics)
{
    g_autoptr(Profile) profile = NULL;
    struct query undivided = query;

    undivided.ignores_samples = true;
    profile = profile_create(statistics->trace, NULL, &undivided, ROWS_BY_FUNCTION);
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        if (row->sums.counted.calls == 0 && row->sums.counted.held_most_ns == 0)
            continue;
        for (guint j = 0; j < statistics->functions->len; j++) {
            if (g_array_index(statistics->functions, uint32_t, j) == row->function->id)
                return true;
        }
    }
    return false;
}

static bool is_only_sampled(struct trace *trace, const char *pattern)
{
    g_autoptr(Profile) profile =
        trace->samples > 0 ? profile_create(trace, NULL, &query, ROWS_BY_FUNCTION) : NULL;

    for (guint i = 0; profile && i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        if (profile_sums_lack_calls(&row->sums) && function_matches(trace, row->function, pattern))
            return true;
    }
    return false;
}

static int fail_without_calls(struct trace *trace, const char *pattern, GError **error)
{
    if (!is_only_sampled(trace, pattern))
        return function_argument_fail(trace, &query, pattern, error);
    reading_warn(trace);
    return cli_fail(
        error,
        "'%s' was only seen in samples, so none of its calls was timed; 'dwell tree "
        "--callers' shows who calls it, and recording with --libcalls or --patch can time it",
        pattern);
}

/* Returns false if no call matches `pattern`. */
static bool write_calls(FILE *stream, struct trace *trace, const char *pattern, char *const *paths)
{
    if (format == FORMAT_CSV) {
        struct walk_summary summary = walk_summarise_start(trace, &query);

        reading_give_notices(stream, format, trace, &query, &summary);
        reading_streams_to(stream, &query);
        return calls_write_csv(stream, trace, &query, pattern);
    }

    g_autoptr(CallStatistics) statistics = call_statistics_create(
        trace, &query, pattern,
        (struct durations_options){slowest == UNSET ? SLOWEST_SHOWN : slowest,
                                   sort == SORT_BY_CPU});

    if (statistics->functions->len == 0)
        return false;

    struct walk_summary summary = statistics->ranked->summary;

    if (summary.counted_functions > 0 && format_is_for_people(format) &&
        !meets_counted_calls(statistics))
        summary.counted_functions = 0;
    reading_give_notices(stream, format, trace, &query, &summary);
    (format == FORMAT_JSON ? calls_write_json : calls_write_text)(
        stream, statistics, &(struct invocation){program_invocation_name, paths});
    return true;
}

static bool write_groups(FILE *stream, struct trace *trace, const char *pattern)
{
    g_autoptr(ValueGroups) groups =
        value_groups_create(trace, &query, pattern, by, sort == SORT_BY_CPU);
    int usual_limit = format == FORMAT_TABLE ? VALUES_FOR_PEOPLE : 0;
    struct walk_summary summary = groups->summary;

    if (groups->count + groups->untimed_calls == 0)
        return false;
    /* The table lists no callees, and says itself which calls it lacks. */
    if (groups->untimed_calls == 0)
        summary.counted_functions = 0;
    reading_give_notices(stream, format, trace, &query, &summary);
    value_groups_write(stream, format, groups, slowest == UNSET ? usual_limit : slowest);
    return true;
}

static bool has_function(struct trace *trace, const char *pattern)
{
    walk_summarise(trace, &query);
    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        if (function_matches(trace, trace_function(trace, id), pattern))
            return true;
    }
    return false;
}

/* The name that `record --args` gives to what --by says, if that is another. Otherwise NULL. */
static char *find_recorded_name(void)
{
    g_autofree char *text = g_strconcat("*:", by, NULL);
    g_autoptr(ValueSpec) spec = value_spec_parse(text, NULL);
    const char *name =
        spec && spec->expressions->len == 1 ? expression_name(spec->expressions->pdata[0]) : by;

    return g_str_equal(name, by) ? NULL : g_strdup(name);
}

/* Returns STATUS_OK if the trace has the values that --by names. */
static int check_variable(struct trace *trace, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = variables_names_matching(trace, pattern);
    /* --args records the parameters and the return value by itself, but a field only if told. */
    bool is_field = strpbrk(by, "-.[*") != NULL;
    g_autofree char *spec = g_strconcat(pattern, is_field ? ":" : NULL, by, NULL);
    g_autofree char *word = text_shell_word(spec);
    g_autofree char *recorded = find_recorded_name();

    if (g_ptr_array_find_with_equal_func(names, by, g_str_equal, NULL))
        return STATUS_OK;
    if (recorded)
        return cli_fail(error, "what --args records as '%s' has the name '%s'; give that to --by",
                        by, recorded);
    if (names->len == 0 && !has_function(trace, pattern))
        return fail_without_calls(trace, pattern, error);
    reading_warn(trace);
    if (names->len == 0)
        return cli_fail(error, "this trace has no values of '%s'; record with --args %s", pattern,
                        word);
    g_ptr_array_add(names, NULL);

    g_autofree char *list = g_strjoinv("', '", (char **)names->pdata);

    return cli_fail(error, "this trace has no '%s' of '%s', only '%s'%s%s", by, pattern, list,
                    is_field ? "; record with --args " : "", is_field ? word : "");
}

static int run(char **arguments, GError **error)
{
    if (slowest > SLOWEST_MAX && !by)
        return cli_misuse(error, "--slowest is at most %d; --format csv lists every call",
                          SLOWEST_MAX);

    g_autofree char *first = reading_choose(arguments[1], error);
    char *const *paths = arguments[1] ? arguments + 1 : (char *const[]){first, NULL};
    g_autoptr(Trace) trace = first ? reading_open(paths, &query, error) : NULL;
    if (!trace)
        return STATUS_FAILED;
    if (!trace_has_wall_time(trace))
        return cli_fail(error, "this trace has no durations; record it without --clock=none");
    if (sort == SORT_BY_CPU && !trace_has_cpu_time(trace))
        return cli_fail(error, "this trace has no CPU time; record it without --clock=wall");

    int status = by ? check_variable(trace, arguments[0], error) : STATUS_OK;
    if (status != STATUS_OK)
        return status;

    g_autoptr(Destination) destination = destination_open(output, error);
    if (!destination)
        return STATUS_FAILED;
    if (by ? !write_groups(destination->stream, trace, arguments[0])
           : !write_calls(destination->stream, trace, arguments[0], paths))
        return fail_without_calls(trace, arguments[0], error);
    reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command calls_command = {
    .name = "calls",
    .summary = "Show how long each call of a function took",
    .usage = "FUNCTION [TRACE...]",
    .description =
        "Gives percentiles of a function's durations, within 1%, a histogram, and the slowest "
        "calls. For each of those it shows where the time went, beside a usual call, and the "
        "command that replays it. FUNCTION is a name, a symbol or a "
        "pattern, and each function that matches gets its own part.\n\n"
        "With --format csv it lists every call instead: thread by thread, as they ended.\n\n"
        "After 'record --args', each call has its values. --by then groups the calls by one of "
        "them, and gives the 30 values with the most time, or all for -n 0, CSV and JSON.",
    .examples =
        (const struct example[]){
            {"dwell calls handle_request", "Percentiles, and why the slowest calls were slow."},
            {"dwell calls handle_request --by path",
             "Which paths are slow, after 'record --args'."},
            {"dwell calls handle_request --format csv -o calls.csv", "Every call, for a plot."},
            {0},
        },
    .options = options,
    .min_arguments = 1,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
