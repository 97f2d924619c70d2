/* dwell locks: which locks are contended, who waits, and who holds them? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/reading.h"
#include "output/locks_table.h"

enum { UNSET = -1, TABLE_ROWS = 10 };

static struct query query = {.raw = true};
static int format, limit = UNSET;
static char *output;

static const struct cli_option options[] = {
    {"limit", 'n', OPTION_COUNT, &limit, "N",
     "Show N locks, or with 0 all (default: 10 in a table)", NULL},
    FUNCTION_OPTIONS(query),
    THREAD_OPTIONS(query),
    RANGE_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

static int run(char **arguments, GError **error)
{
    g_autoptr(Trace) trace = reading_open(arguments, &query, error);
    if (!trace)
        return STATUS_FAILED;
    if (!(trace->features & DWELL_FEATURE_LOCKS)) {
        reading_warn(trace);
        return cli_fail(error, "this trace has no locks; record it with --locks");
    }

    g_autoptr(Destination) destination = destination_open(output, error);
    if (!destination)
        return STATUS_FAILED;

    g_autoptr(Locks) locks = locks_create(trace, &query);

    if (limit == UNSET)
        limit = format_is_for_people(format) ? TABLE_ROWS : 0;
    reading_give_notices(destination->stream, format, trace, &query, &locks->waits.summary);
    locks_write(destination->stream, format, locks, (guint)limit);
    reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command locks_command = {
    .name = "locks",
    .summary = "Show which locks are contended, and who holds them",
    .usage = "[TRACE...]",
    .description =
        "For a trace that was recorded with --locks, lists the mutexes and read-write locks that "
        "threads waited for, largest wait first. Each comes with the functions that waited, and "
        "those that had taken it meanwhile. Waiting on a condition is listed apart.\n\n"
        "The filters choose among the waits. Their holders may be any function of any thread.",
    .examples =
        (const struct example[]){
            {"dwell record --locks -- ./app && dwell locks", "Find the hot lock and its holder."},
            {"dwell locks --under handle_request", "Only the waits within one function."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};
