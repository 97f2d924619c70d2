/* dwell tune: what should be left out to make tracing cheap? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/tune_text.h"

#define DEFAULT_EXCLUSIONS "dwell.exclude"
#define DEFAULT_FLAGS "dwell.flags"

enum { UNSET = -1, ROWS_FOR_PEOPLE = 15 };

static struct query query;
static int compiler = UNSET, limit = UNSET, format;
static double budget_percent = 10;
static char **protected;
static char *output;

static const struct cli_option options[] = {
    {"flags", 0, OPTION_CHOICE, &compiler, "COMPILER", "Print only the flags, as a response file",
     (const char *const[]){"gcc", "clang", NULL}},
    {"output", 'o', OPTION_FILE, &output, "FILE",
     "Write only FILE: the exclusions, or with --flags the flags", NULL},
    {"keep", 'k', OPTION_LIST, &protected, "PATTERN", "Never leave out the functions that match",
     NULL},
    {"budget", 0, OPTION_NUMBER, &budget_percent, "PERCENT",
     "What tracing may add to the program's time (default: 10)", NULL},
    {"limit", 'n', OPTION_COUNT, &limit, "N", "Show N rows, or with 0 all (default: 15 in a table)",
     NULL},
    UNDER_OPTION(query),
    FORMAT_OPTION(format),
    {0},
};

static bool commit(struct destination *destination, GError **error)
{
    bool is_default_file = !output && compiler == UNSET;

    return is_default_file ? destination_commit_with_backup(destination, error)
                           : destination_commit(destination, error);
}

static bool write_flags(const char *path, const struct tuning *tuning, enum compiler which,
                        GError **error)
{
    g_autoptr(Destination) destination = destination_open(path, error);

    if (destination)
        tune_write_flags(destination->stream, tuning, which);
    return destination && commit(destination, error);
}

static bool write_exclusions(const char *path, const struct tuning *tuning, GError **error)
{
    g_autoptr(Destination) destination = destination_open(path, error);

    if (destination)
        tune_write_exclusions(destination->stream, tuning);
    return destination && commit(destination, error);
}

/* The path is absolute, since builds run the compiler in other directories. */
static char *describe_flags(void)
{
    g_autofree char *path = g_canonicalize_filename(DEFAULT_FLAGS, NULL);

    return output ? g_strdup("the flags of 'dwell tune --flags gcc'")
                  : g_strdup_printf("'gcc @%s'", path);
}

static bool explain(const struct tuning *tuning, GError **error)
{
    const char *exclusions = output ? output : DEFAULT_EXCLUSIONS;

    if (!write_exclusions(exclusions, tuning, error) ||
        (!output && !write_flags(DEFAULT_FLAGS, tuning, COMPILER_GCC, error)))
        return false;
    /* The exclusions went to stdout, and a table would get mixed up with them. */
    if (g_strcmp0(output, "-") == 0)
        return true;

    g_autoptr(Table) table = table_create(stdout, format);
    g_autofree char *flags = describe_flags();

    if (limit == UNSET)
        limit = format_is_for_people(format) ? ROWS_FOR_PEOPLE : 0;
    tune_write_table(table, format, tuning, limit);
    tune_note_next_steps(table, tuning, exclusions, flags);
    table_finish(table);
    return true;
}

static void warn(const struct tuning *tuning)
{
    g_autoptr(GPtrArray) remarks = compiler == COMPILER_GCC ? tune_gcc_remarks(tuning) : NULL;
    g_autoptr(GPtrArray) warnings = tune_warnings(tuning, protected);

    reading_finish(tuning->trace, &query);
    if (remarks)
        cli_say_each(remarks);
    cli_say_each(warnings);
}

static int run(char **arguments, GError **error)
{
    if (compiler != UNSET && (!format_is_for_people(format) || limit != UNSET))
        return cli_misuse(error, "--flags prints no table, so it takes no --format or --limit");

    g_autoptr(Trace) trace = reading_open(arguments, &query, error);
    struct tune_options chosen = {budget_percent / 100, protected};

    if (!trace)
        return STATUS_FAILED;
    if (trace_is_only_patched(trace))
        return cli_fail(error,
                        "this trace is of patched code, which needs no tuning: 'dwell record' "
                        "keeps to --budget by itself, and --time chooses what to time regardless");
    if (!trace_has_wall_time(trace))
        return cli_fail(error, "tune weighs calls against time; record without --clock=none");

    g_autoptr(Tuning) tuning = tuning_create(trace, &query, &chosen);
    if (tuning->rows->len == 0) {
        reading_finish(trace, &query);
        return cli_fail(error, "this trace holds no calls; 'dwell info' may say why");
    }
    if (!(compiler == UNSET ? explain(tuning, error)
                            : write_flags(output, tuning, compiler, error)))
        return STATUS_FAILED;
    warn(tuning);
    return STATUS_OK;
}

const struct command tune_command = {
    .name = "tune",
    .summary = "Find what to leave out to make tracing cheap",
    .usage = "[TRACE...]",
    .description =
        "Chooses the functions that cost more to trace than they tell, and predicts the slowdown "
        "and the size of a trace without them. A function that takes 1% of the CPU time and 10 us "
        "a call is never chosen, nor is one that waits, as a lock does.\n\n"
        "It writes " DEFAULT_EXCLUSIONS " for 'dwell record --exclude-from', which needs no "
        "rebuild, and " DEFAULT_FLAGS " for 'gcc @$PWD/" DEFAULT_FLAGS "', which removes the hooks "
        "altogether. The columns File and GCC say which of the two leaves a function out. "
        "An earlier file that differs is kept under a name such as " DEFAULT_FLAGS ".~1~.",
    .examples =
        (const struct example[]){
            {"dwell tune", "Tune by the newest trace, and write both files."},
            {"dwell tune --flags gcc --keep 'parse_*' -o trace.flags",
             "Write GCC's flags, and keep the parser's functions traced."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
