/* dwell report: where did the time go? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/messages.h"
#include "cli/reading.h"
#include "output/report/data.h"
#include "output/report/lines.h"
#include "output/report/text.h"

enum { BY_RANK = ROWS_BY_PROGRAM + 1, BY_LINE, UNSET = -1, ROWS_FOR_PEOPLE = 30 };

static const char *const row_kinds[] = {"function", "module", "file", "thread", "process",
                                        "program",  "rank",   "line", NULL};

static struct query query;
static int by, sort = UNSET, limit = UNSET, format;
static bool has_percentiles, has_full_names, is_wide;
static char *output;

static const struct cli_option options[] = {
    {"by", 0, OPTION_CHOICE, &by, "KIND", "What a row is", row_kinds},
    {"sort", 's', OPTION_CHOICE, &sort, "KEY", "What orders the rows", measure_names},
    {"limit", 'n', OPTION_COUNT, &limit, "N", "Show N rows, or with 0 all (default: 30 in a table)",
     NULL},
    {"percentiles", 0, OPTION_FLAG, &has_percentiles, NULL, "Show how long single calls took",
     NULL},
    {"full-names", 0, OPTION_FLAG, &has_full_names, NULL,
     "Show C++ names with template arguments and parameters, uncut", NULL},
    {"wide", 'w', OPTION_FLAG, &is_wide, NULL, "Show every column, however wide the table gets",
     NULL},
    INLINED_OPTION(query),
    IDLE_OPTION(query),
    QUERY_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

static int64_t measure_sorted(const struct profile *profile, const struct profile_row *row)
{
    return measure_row(sort, profile, row).value;
}

static bool settle_options(const struct trace *trace, GError **error)
{
    /* Lines have only CPU time. On a busy machine, the rows of waiting would outrank them all. */
    if (sort == UNSET && by == BY_LINE && trace_has_cpu_time(trace))
        sort = MEASURE_CPU;
    if (sort == UNSET)
        sort = trace_has_wall_time(trace) ? MEASURE_SELF : MEASURE_CALLS;
    query.ranks_idle_threads |= kind_is_wait(measure_kinds[sort]);
    if (limit == UNSET)
        limit = format == FORMAT_TABLE ? ROWS_FOR_PEOPLE : 0;
    if (has_percentiles && by != ROWS_BY_FUNCTION)
        cli_misuse(error, "--percentiles is for functions, not for --by %s", row_kinds[by]);
    else if (by == BY_RANK && sort == MEASURE_NAME)
        cli_misuse(error, "--by rank compares a number, so it cannot take --sort name");
    else if (query.shows_inlined && sort == MEASURE_MEAN)
        cli_misuse(error, "--inlined adds time that has no calls, so it cannot take --sort mean");
    else if (by == BY_LINE && !trace_has_wall_time(trace))
        cli_fail(error, "--by line needs a trace that was recorded without --clock=none");
    else if (by == BY_LINE && !report_lines_have(sort))
        cli_misuse(error, "--by line cannot take --sort %s", measure_names[sort]);
    else if (measure_needs(sort, trace))
        cli_fail(error, "--sort %s needs a trace that was recorded %s", measure_names[sort],
                 measure_needs(sort, trace));
    else if (has_percentiles && !trace_has_wall_time(trace))
        cli_fail(error, "--percentiles needs a trace that was recorded without --clock=none");
    return !*error;
}

static void write_report(struct report *report, FILE *stream)
{
    g_autoptr(Table) table = table_create(stream, format);

    report_sort(report, limit);
    if (format == FORMAT_TABLE)
        report_write_heading(report, table);
    reading_give_notices(stream, format, report->profile->trace, &query, &report->profile->summary);
    if (by == BY_LINE)
        report_write_lines(report, limit, table, format);
    else if (format == FORMAT_TABLE)
        report_write_for_people(report, table, stream);
    else
        report_write_for_programs(report, table);
    table_finish(table);
}

static int run(char **arguments, GError **error)
{
    g_autoptr(Destination) destination = destination_open(output, error);
    g_autoptr(Trace) trace = destination ? reading_open(arguments, &query, error) : NULL;

    if (!trace || !settle_options(trace, error))
        return STATUS_FAILED;
    query.counts_earlier_calls = true;

    g_autoptr(Ranks) ranks = by == BY_RANK ? ranks_create(trace, &query, measure_sorted) : NULL;

    if (ranks && ranks->count == 0)
        return cli_fail(error, "no calls here were made by a rank of an MPI or Slurm job; try "
                               "--by process");

    enum profile_rows rows = by >= BY_RANK ? ROWS_BY_FUNCTION : (enum profile_rows)by;
    g_autoptr(Profile) profile = profile_create(trace, NULL, &query, rows);
    g_autoptr(Durations) durations =
        has_percentiles ? durations_create(trace, NULL, &query, (struct durations_options){0})
                        : NULL;
    struct report report = {.profile = profile,
                            .durations = durations,
                            .ranks = ranks,
                            .query = &query,
                            .rows = rows,
                            .sort = sort,
                            .has_full_names = has_full_names,
                            .is_wide = is_wide};

    write_report(&report, destination->stream);
    if (by == BY_LINE && profile->summary.samples == 0 && !query.shows_inlined)
        cli_say("no time here has a line; %s", reading_advise_on_samples(trace));
    reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the time went",
    .usage = "[TRACE...]",
    .description =
        "Self is the wall time in a function's own code, and without samples also in untraced code "
        "that it calls. It is "
        "CPU plus Wait. Total adds its traced callees, and under recursion counts only the "
        "outermost call. Mean is Total per call. Share is the column on its left as a part of the "
        "elapsed time, or of all CPU time, and +/- is its error. The tracer's own cost is taken "
        "out of all of them. "
        "Threads that only wait while another works rank last, and are in no share.\n\n"
        "Several traces are summed. CSV and JSON list every row, with times in nanoseconds. A "
        "PATTERN is a name in which * and ? are wildcards.",
    .examples =
        (const struct example[]){
            {"dwell report", "Rank the functions of the newest trace by self time."},
            {"dwell report --sort total --hide 'std::*'",
             "Rank by total time, and count the standard library as part of its callers."},
            {"dwell report --module 'libc*' --sort user",
             "Rank libc's functions by user time, after record --libcalls --user-sys."},
            {"dwell report --by thread --from 2s --to 3s",
             "See what each thread did in one second."},
            {"dwell report --by line", "Rank the lines of the source, by samples."},
            {"dwell report --by rank", "Find the functions in which MPI ranks are out of balance."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
