#include "top/refresh.h"

#include "cli/reading.h"
#include "top/screen.h"

static struct trace *open_trace(const char *path, GError **error)
{
    return trace_open((const char *const[]){path, NULL}, error);
}

/* If the trace cannot be read now, the last reading stays on the screen. */
static void read_again(struct monitor *monitor, const char *path, const struct query *query)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = open_trace(path, &error);

    g_free(monitor->read_error);
    monitor->read_error = trace ? NULL : g_strdup(error->message);
    if (trace)
        monitor_show(monitor, activity_create(trace, query, monitor->wants_totals));
}

static void follow(struct monitor *monitor, const char *path, const struct query *query,
                   int64_t interval_ns)
{
    int64_t read_us = g_get_monotonic_time();

    for (enum monitor_request request = MONITOR_DRAW; request != MONITOR_QUIT;) {
        if (request == MONITOR_REFRESH) {
            read_again(monitor, path, query);
            read_us = g_get_monotonic_time();
        }
        screen_draw(monitor);

        int64_t left_ms = (read_us + interval_ns / 1000 - g_get_monotonic_time()) / 1000;
        bool is_live = monitor->activity->is_running && !monitor->is_frozen;
        request = screen_await_key(monitor, is_live ? (int)CLAMP(left_ms, 0, G_MAXINT) : -1);
    }
}

bool top_watch(const char *path, struct query *query, int64_t interval_ns, GError **error)
{
    g_autoptr(Trace) trace = open_trace(path, error);
    if (!trace || !screen_open(error))
        return false;

    g_autoptr(Monitor) monitor = monitor_create();
    query->progress = screen_show_progress;
    monitor_show(monitor, activity_create(g_steal_pointer(&trace), query, false));
    follow(monitor, path, query, interval_ns);
    screen_close();
    if (!monitor->activity->is_running)
        reading_finish(monitor->activity->trace, query);
    return true;
}
