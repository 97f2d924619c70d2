#include "cli/command.h"
#include "cli/reading.h"
#include "output/terminal/screen.h"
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

static struct trace *open_trace(const char *path, GError **error)
{
    return trace_open((const char *const[]){path, NULL}, error);
}

/* If the trace cannot be read now, the last reading stays on the screen. */
static void read_again(struct monitor *monitor, const char *path)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = open_trace(path, &error);

    g_free(monitor->complaint);
    monitor->complaint = trace ? NULL : g_strdup(error->message);
    if (trace)
        monitor_show(monitor, activity_create(trace, &query, monitor->wants_totals));
}

static void follow(struct monitor *monitor, const char *path)
{
    int64_t read_us = g_get_monotonic_time();

    for (enum monitor_request request = MONITOR_DRAW; request != MONITOR_QUIT;) {
        if (request == MONITOR_REFRESH) {
            read_again(monitor, path);
            read_us = g_get_monotonic_time();
        }
        screen_draw(monitor);

        int64_t left_ms = (read_us + interval_ns / 1000 - g_get_monotonic_time()) / 1000;
        bool is_live = monitor->activity->is_running && !monitor->is_frozen;
        request = screen_await_key(monitor, is_live ? (int)CLAMP(left_ms, 0, G_MAXINT) : -1);
    }
}

static int run(char **arguments, GError **error)
{
    if (interval_ns < INTERVAL_NS_MIN)
        return cli_misuse(error, "--interval must be at least 50ms");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return cli_fail(error, "top needs a terminal; 'dwell report' can be piped, and also reads "
                               "a running trace");

    g_autofree char *path = reading_choose(arguments[0], error);
    g_autoptr(Trace) trace = path ? open_trace(path, error) : NULL;
    if (!trace || !screen_open(error))
        return STATUS_FAILED;

    g_autoptr(Monitor) monitor = monitor_create();
    query.progress = screen_show_progress;
    monitor_show(monitor, activity_create(g_steal_pointer(&trace), &query, false));
    follow(monitor, path);
    screen_close();
    if (!monitor->activity->is_running)
        reading_finish(monitor->activity->trace, &query);
    return STATUS_OK;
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
