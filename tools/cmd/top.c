/* dwell top: what is a running program doing now? */
#include "cli/command.h"
#include "cli/reading.h"
#include "top/refresh.h"
#include "trace/open.h"

#include <unistd.h>

#define INTERVAL_NS_MIN INT64_C(50000000)

static struct query query;
static int64_t interval_ns = INT64_C(1000000000);

static const struct cli_option options[] = {
    {"interval", 'd', OPTION_DURATION, &interval_ns, "TIME",
     "Rest this long between refreshes (default: 1s)", NULL},
    IDLE_OPTION(query),
    FUNCTION_OPTIONS(query),
    THREAD_OPTIONS(query),
    RAW_OPTION(query),
    {0},
};

static int run(char **arguments, GError **error)
{
    if (interval_ns < INTERVAL_NS_MIN)
        return cli_misuse(error, "--interval must be at least 50ms");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return cli_fail(error, "top needs a terminal; 'dwell report' can be piped, and also reads "
                               "a running trace");

    g_autofree char *path = reading_choose(arguments[0], error);

    return path && top_watch(path, &query, interval_ns, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch a running program",
    .usage = "[TRACE]",
    .description =
        "Shows the hottest functions of the last second, the callers of the chosen one, and the "
        "stack of each thread. It only reads the trace. Once the program has ended, it shows the "
        "totals.\n\n"
        "Keys: the arrows move, Tab goes to the next pane, s sorts by the next column, / filters "
        "by name, Space freezes the screen, a switches to the totals so far, r reads the trace "
        "again, and q quits.",
    .examples =
        (const struct example[]){
            {"dwell top", "Watch what 'dwell record' is recording in this directory."},
            {"dwell top --thread 'worker*' server.trace", "Watch only some threads."},
            {0},
        },
    .options = options,
    .max_arguments = 1,
    .run = run,
};
