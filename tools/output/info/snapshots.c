#include "output/info/snapshots.h"

#include "output/text.h"
#include "trace/snapshots.h"

#include <errno.h>

static char *describe_reason(struct trace *trace, const struct snapshot *snapshot)
{
    const struct dwell_snapshot *note = &snapshot->note;

    if (!*note->rule)
        return g_strdup("by 'dwell snapshot'");
    if (!snapshot->process)
        return g_strdup_printf("for '%s'", note->rule);
    return g_strdup_printf("for '%s': %s took %s on thread %u, from %s into the trace", note->rule,
                           snapshot_function_name(trace, snapshot),
                           text_duration((int64_t)note->call.duration_ns).text, note->call.tid,
                           text_duration(snapshot_call_span(snapshot).start_ns).text);
}

static void describe(GPtrArray *sentences, struct trace *trace, const struct snapshot *snapshot)
{
    const struct dwell_snapshot *note = &snapshot->note;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(note->realtime_ns / 1000000000);
    g_autofree char *time = date ? g_date_time_format(date, "%F %T") : g_strdup("an unknown time");
    g_autofree char *reason = describe_reason(trace, snapshot);

    if (snapshot->is_this_trace)
        text_list_add(sentences, "this trace is a snapshot, taken at %s %s", time, reason);
    else if (snapshot->path)
        text_list_add(sentences, "%s was saved at %s %s", snapshot->path, time, reason);
    else if (note->error == EINPROGRESS)
        text_list_add(sentences, "a snapshot that is not finished was begun at %s %s", time,
                      reason);
    else if (note->error)
        text_list_add(sentences, "a snapshot could not be saved (%s) at %s %s",
                      g_strerror((int)note->error), time, reason);
    else
        text_list_add(sentences, "a snapshot that is no longer here was saved at %s %s", time,
                      reason);
    if (note->is_last && !snapshot->is_this_trace)
        text_list_add(sentences, "that used up --max-snapshots, so later slow calls got none");
}

GPtrArray *info_describe_snapshots(struct trace *trace, uint64_t first_run, uint64_t runs)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < trace->snapshots->len; i++) {
        const struct snapshot *snapshot = trace->snapshots->pdata[i];

        if (snapshot->note.run - first_run < runs)
            describe(sentences, trace, snapshot);
    }
    return sentences;
}

static json_object *call_json(struct trace *trace, const struct snapshot *snapshot)
{
    json_object *call = json_object_new_object();

    json_add_text(call, "name", snapshot_function_name(trace, snapshot));
    json_add_integer(call, "pid", snapshot->process->facts.pid);
    json_add_integer(call, "tid", snapshot->note.call.tid);
    json_add_integer(call, "start_ns", snapshot_call_span(snapshot).start_ns);
    json_add_integer(call, "end_ns", snapshot_call_span(snapshot).end_ns);
    json_add_integer(call, "duration_ns", (int64_t)snapshot->note.call.duration_ns);
    return call;
}

static json_object *snapshot_json(struct trace *trace, const struct snapshot *snapshot)
{
    const struct dwell_snapshot *note = &snapshot->note;
    json_object *object = json_object_new_object();

    if (!snapshot->is_this_trace) {
        json_add_text(object, "path", snapshot->path);
        json_add_text(object, "error", note->error ? g_strerror((int)note->error) : NULL);
    }
    json_add_integer(object, "realtime_ns", note->realtime_ns);
    json_add_text(object, "rule", *note->rule ? note->rule : NULL);
    json_object_object_add(object, "call", snapshot->process ? call_json(trace, snapshot) : NULL);
    return object;
}

void info_add_snapshots_json(json_object *info, struct trace *trace)
{
    json_object *list = json_add_list(info, "snapshots");

    json_object_object_add(info, "snapshot", NULL);
    for (guint i = 0; i < trace->snapshots->len; i++) {
        const struct snapshot *snapshot = trace->snapshots->pdata[i];

        if (snapshot->is_this_trace)
            json_object_object_add(info, "snapshot", snapshot_json(trace, snapshot));
        else
            json_object_array_add(list, snapshot_json(trace, snapshot));
    }
}
