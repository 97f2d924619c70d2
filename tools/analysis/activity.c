#include "analysis/activity.h"
#include "trace/open.h"
#include "trace/thread_entry.h"

#define RECENT_NS INT64_C(1000000000)

static bool is_current(const struct thread *thread)
{
    const struct process *process = thread->process;

    return process->ending >= PROCESS_KILLED &&
           thread->span.end_ns >= process->span.end_ns - RECENT_NS;
}

struct activity *activity_create(struct trace *trace, const struct query *query, bool wants_totals)
{
    struct activity *activity = g_new(struct activity, 1);
    bool has_paused = false, has_recording = false;

    *activity = (struct activity){.trace = trace, .query = *query, .threads = g_ptr_array_new()};
    activity->is_running = trace_is_running(trace);
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        /* A process without hooks, such as a shell, never notices a pause or a resume. */
        if (process->ending == PROCESS_RUNNING && process_has_hooks(process)) {
            has_paused |= process->is_paused;
            has_recording |= !process->is_paused;
        }
    }
    activity->is_paused = has_paused && !has_recording;
    trace_find_thread_entries(trace);
    for (guint i = 0; i < trace->threads->len; i++) {
        struct thread *thread = trace->threads->pdata[i];

        if (is_current(thread) && query_selects_thread(query, thread) &&
            (thread->process->ending == PROCESS_RUNNING) == activity->is_running)
            g_ptr_array_add(activity->threads, thread);
    }
    activity->is_recent = activity->is_running && !wants_totals;
    if (activity->is_recent)
        activity->query.range.start_ns = MAX(trace->span.end_ns - RECENT_NS, 0);
    activity->graph = call_graph_create(trace, NULL, &activity->query);
    return activity;
}

void activity_destroy(struct activity *activity)
{
    g_ptr_array_unref(activity->threads);
    call_graph_destroy(activity->graph);
    trace_close(activity->trace);
    g_free(activity);
}
