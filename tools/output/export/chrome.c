/* Chrome's trace JSON. Each slice is written as a begin (B) and an end (E) event. With complete (X)
 * events, viewers add the duration to the start in floating point, and slices that end together may
 * then fail to nest. */
#include "output/bytes.h"
#include "output/export/labels.h"
#include "output/export/timeline.h"
#include "output/export/tracks.h"
#include "output/values.h"

/* Times are microseconds. */
enum { TIME_DECIMALS = 3 };

struct chrome {
    struct export_job *job;
    struct tracks *tracks;
    GString *bytes;
    bool is_first;
    GPtrArray *names;        /* By function: a GString of its JSON members, or NULL. */
    GString *thread_members; /* The current thread's JSON members, up to the timestamp. */
    bool has_cpu_time;
};

static void write_track_name(struct chrome *chrome, const char *kind, uint32_t pid, uint32_t tid,
                             const char *name)
{
    g_string_append_printf(chrome->bytes,
                           "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,"
                           "\"args\":{\"name\":",
                           chrome->is_first ? "" : ",", kind, pid, tid);
    bytes_add_json(chrome->bytes, name);
    bytes_add_text(chrome->bytes, "}}");
    chrome->is_first = false;
}

static void begin_thread(void *state, const struct thread *thread)
{
    struct chrome *chrome = state;
    struct track *process = &chrome->tracks->processes[thread->process->index];
    const struct track *track = &chrome->tracks->threads[thread->index];

    if (!process->is_described)
        write_track_name(chrome, "process", process->id, track->id, process->name);
    process->is_described = true;
    write_track_name(chrome, "thread", process->id, track->id, track->name);
    g_string_printf(chrome->thread_members, ",\"pid\":%u,\"tid\":%u,\"ts\":", process->id,
                    track->id);
    chrome->has_cpu_time = thread->process->facts.clock < DWELL_CLOCK_WALL;
}

static void add_name(struct chrome *chrome, uint32_t id)
{
    const struct function *function = trace_function(chrome->job->trace, id);
    g_autofree char *label = label_create(chrome->job->trace, function);
    GString *members = g_string_new(NULL);

    bytes_add_json(members, label);
    if (function->kind != FUNCTION_INSTRUMENTED)
        g_string_append_printf(members, ",\"cat\":\"%s\"", timeline_category(function));
    g_ptr_array_set_size(chrome->names, MAX(chrome->names->len, id + 1));
    chrome->names->pdata[id] = members;
}

static void finish_event(struct chrome *chrome, struct instant when)
{
    GString *bytes = chrome->bytes;

    bytes_add(bytes, chrome->thread_members->str, chrome->thread_members->len);
    bytes_add_fixed(bytes, when.wall_ns, TIME_DECIMALS);
    if (chrome->has_cpu_time) {
        bytes_add_text(bytes, ",\"tts\":");
        bytes_add_fixed(bytes, when.cpu_ns, TIME_DECIMALS);
    }
    bytes_add_text(bytes, "}");
    bytes_flush_batch(bytes, chrome->job->stream);
}

static void finish_slice_event(struct chrome *chrome, uint32_t function, struct instant when)
{
    const GString *name = chrome->names->pdata[function];

    bytes_add(chrome->bytes, name->str, name->len);
    finish_event(chrome, when);
}

static void begin_slice(void *state, uint32_t function, struct instant when)
{
    struct chrome *chrome = state;

    if (G_UNLIKELY(function >= chrome->names->len || !chrome->names->pdata[function]))
        add_name(chrome, function);
    bytes_add_text(chrome->bytes, ",\n{\"ph\":\"B\",\"name\":");
    finish_slice_event(chrome, function, when);
}

static void end_slice(void *state, uint32_t function, struct instant when,
                      G_GNUC_UNUSED uint32_t flags, struct values values)
{
    struct chrome *chrome = state;

    bytes_add_text(chrome->bytes, ",\n{\"ph\":\"E\",");
    /* Viewers add the args of a slice's end to the slice. */
    if (values.bytes > 0) {
        g_autoptr(json_object) args = values_json(values);

        g_string_append_printf(chrome->bytes, "\"args\":%s,", text_from_json(args));
    }
    bytes_add_text(chrome->bytes, "\"name\":");
    finish_slice_event(chrome, function, when);
}

static void write_mark(void *state, const char *text, struct instant when)
{
    struct chrome *chrome = state;
    g_autofree char *printable = text_printable(text);

    bytes_add_text(chrome->bytes, ",\n{\"ph\":\"i\",\"s\":\"t\",\"cat\":\"mark\",\"name\":");
    bytes_add_json(chrome->bytes, printable);
    finish_event(chrome, when);
}

static bool has_failed(void *state)
{
    return ferror(((struct chrome *)state)->job->stream);
}

void export_chrome(struct export_job *job)
{
    static const struct slice_consumer consumer = {begin_thread, begin_slice, end_slice, write_mark,
                                                   has_failed};
    g_autoptr(Tracks) tracks = tracks_create(job->trace);
    g_autoptr(GString) bytes = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    g_autoptr(GString) thread_members = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(bytes_free);
    struct chrome chrome = {job, tracks, bytes, true, names, thread_members, false};
    bool writes_all = job->min_duration_ns == 0 || job->limit == 0;

    timeline_write(job, writes_all ? UINT32_MAX : PERFETTO_DEPTH_MAX, &consumer, &chrome);
    bytes_add_text(bytes, "\n]");
    if (job->notices->len > 0) {
        g_autoptr(json_object) notices = text_json_list(job->notices);

        g_string_append_printf(bytes, ",\"otherData\":{\"notices\":%s}", text_from_json(notices));
    }
    bytes_add_text(bytes, "}\n");
    bytes_flush(bytes, job->stream);
}
