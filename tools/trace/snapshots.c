#include "trace/snapshots.h"

#include "common/base/compare.h"
#include "common/base/text.h"
#include "common/snapshot/snapshot.h"
#include "trace/directory.h"
#include "trace/records.h"
#include "trace/resolve.h"

void snapshot_destroy(void *snapshot)
{
    g_free(((struct snapshot *)snapshot)->path);
    g_free(snapshot);
}

const char *snapshot_function_name(struct trace *trace, const struct snapshot *snapshot)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const struct dwell_origin origin = {.address = snapshot->note.call.address,
                                        .epoch = snapshot->note.call.epoch};

    return function_name(
        trace, trace_function(trace, resolve_function(trace, known, snapshot->process, &origin)));
}

struct span snapshot_call_span(const struct snapshot *snapshot)
{
    const struct dwell_slow_call *call = &snapshot->note.call;

    return (struct span){(int64_t)call->start_ns + snapshot->process->clock_shift_ns,
                         (int64_t)call->end_ns + snapshot->process->clock_shift_ns};
}

static const struct process *find_process(const struct trace *trace, const char *stem)
{
    for (guint i = 0; *stem && i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (g_str_has_prefix(text_file_name(process->file), stem))
            return process;
    }
    return NULL;
}

static bool is_intact(const struct dwell_snapshot *note)
{
    return note->checksum == dwell_snapshot_checksum(note) && !note->stem[DWELL_STEM_BYTES] &&
           !note->rule[sizeof note->rule - 1] && note->call.start_ns <= note->call.end_ns &&
           MAX(note->call.end_ns, note->call.duration_ns) <= TRACE_TIME_NS_MAX;
}

static void add_snapshot(struct trace *trace, const char *file, const struct dwell_snapshot *note)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_strdup_printf("%s/" DWELL_SNAPSHOT_PREFIX "%u", folder, note->number);

    snapshot->note = *note;
    snapshot->is_this_trace = g_str_equal(text_file_name(file), DWELL_SNAPSHOT_NAME);
    snapshot->process = find_process(trace, note->stem);
    if (!snapshot->is_this_trace && !note->error && directory_is_trace(path))
        snapshot->path = g_steal_pointer(&path);
    g_ptr_array_add(trace->snapshots, snapshot);
    if (snapshot->is_this_trace && snapshot->process &&
        snapshot_call_span(snapshot).start_ns < snapshot->process->kept_from_ns)
        trace_add_warning(trace, "the slow call made more events than could be kept, so its "
                                 "start is missing; record with a larger --keep-last");
}

static void load_file(struct trace *trace, const char *file)
{
    struct dwell_snapshot note;
    g_auto(Records) notes;

    if (!records_open(&notes, file))
        return;
    for (uint64_t at = 0; records_read(&notes, at, &note, sizeof note); at += sizeof note) {
        if (is_intact(&note))
            add_snapshot(trace, file, &note);
        else
            trace_add_warning(trace, "%s is damaged, so a snapshot is not described", file);
    }
}

static int compare_snapshots(const void *a, const void *b)
{
    const struct snapshot *first = *(void *const *)a, *second = *(void *const *)b;

    return COMPARE(first->note.realtime_ns, second->note.realtime_ns);
}

void snapshots_load(struct trace *trace, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *name = text_file_name(paths->pdata[i]);

        if (g_str_has_suffix(name, DWELL_SNAPSHOTS_SUFFIX) ||
            g_str_equal(name, DWELL_SNAPSHOT_NAME))
            load_file(trace, paths->pdata[i]);
    }
    g_ptr_array_sort(trace->snapshots, compare_snapshots);
}
