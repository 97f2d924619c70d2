#include "output/export/timeline.h"

/* Linux's ids end at 4,194,304. */
enum { FIRST_SPARE_ID = 10000000 };

struct numbering {
    GHashTable *taken;
    uint32_t next_spare;
    bool has_many_hosts, has_many_runs;
};

static uint32_t take_id(struct numbering *numbering, uint32_t wanted)
{
    if (wanted > 0 && wanted < FIRST_SPARE_ID &&
        g_hash_table_add(numbering->taken, GUINT_TO_POINTER(wanted)))
        return wanted;
    return numbering->next_spare++;
}

static struct track process_track(struct numbering *numbering, const struct process *process)
{
    uint32_t id = take_id(numbering, process->facts.pid);
    g_autoptr(GString) details = g_string_new(NULL);

    if (numbering->has_many_runs)
        g_string_append_printf(details, ", run %u", process->run->index + 1);
    if (process->facts.rank >= 0)
        g_string_append_printf(details, ", rank %d", process->facts.rank);
    if (numbering->has_many_hosts)
        g_string_append_printf(details, ", on %s", process->host);
    if (id != process->facts.pid)
        g_string_append_printf(details, ", pid %u", process->facts.pid);

    g_autofree char *name = details->len > 0
                                ? g_strdup_printf("%s (%s)", process->name, details->str + 2)
                                : g_strdup(process->name);
    return (struct track){id, text_printable(name)};
}

static struct track thread_track(const struct thread *thread, uint32_t id)
{
    const char *own = *thread->name ? thread->name : thread->process->name;
    g_autofree char *name =
        id == thread->tid ? g_strdup(own) : g_strdup_printf("%s (tid %u)", own, thread->tid);

    return (struct track){id, text_printable(name)};
}

static void clear_track(void *track)
{
    g_free(((struct track *)track)->name);
}

static GArray *new_track_array(guint count)
{
    GArray *tracks = g_array_new(false, true, sizeof(struct track));

    g_array_set_clear_func(tracks, clear_track);
    return g_array_set_size(tracks, count);
}

struct tracks *tracks_create(const struct trace *trace)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autofree bool *has_main_thread = g_new0(bool, trace->processes->len + 1);
    struct numbering numbering = {taken, FIRST_SPARE_ID, false, trace->runs->len > 1};
    struct process **processes = (struct process **)trace->processes->pdata;
    struct tracks *tracks = g_new(struct tracks, 1);

    tracks->processes = new_track_array(trace->processes->len);
    tracks->threads = new_track_array(trace->threads->len);
    for (guint i = 1; i < trace->processes->len; i++)
        numbering.has_many_hosts |= !g_str_equal(processes[i]->host, processes[0]->host);
    for (guint i = 0; i < trace->processes->len; i++) {
        if (processes[i]->threads->len > 0)
            g_array_index(tracks->processes, struct track, i) =
                process_track(&numbering, processes[i]);
    }
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        const struct process *process = thread->process;
        bool is_main = thread->tid == process->facts.pid && !has_main_thread[process->index];
        uint32_t id =
            is_main ? tracks_process(tracks, thread)->id : take_id(&numbering, thread->tid);

        has_main_thread[process->index] |= is_main;
        g_array_index(tracks->threads, struct track, i) = thread_track(thread, id);
    }
    return tracks;
}

void tracks_destroy(struct tracks *tracks)
{
    g_array_unref(tracks->processes);
    g_array_unref(tracks->threads);
    g_free(tracks);
}

const char *timeline_category(const struct function *function)
{
    switch (function->kind) {
    case FUNCTION_REGION:
        return "region";
    case FUNCTION_LIBCALL:
        return "libcall";
    case FUNCTION_HOST:
        return "untimed";
    default:
        return "function";
    }
}

static void note_omissions(struct export_job *job, struct slice_limits limits,
                           struct slice_counts counts)
{
    uint64_t all = counts.kept + counts.too_short + counts.too_deep + counts.untimed;

    if (all == 0 && counts.marks == 0)
        job->is_empty = true;
    if (counts.too_short > 0)
        export_note(job, "left out %s of %s calls, those shorter than %s%s",
                    text_count(counts.too_short).text, text_count(all).text,
                    text_duration(limits.min_duration_ns).text,
                    job->min_duration_ns >= 0
                        ? ""
                        : ", so that viewers can load the file; narrow it with --from and --to, "
                          "or keep all with --min-duration 0");
    if (counts.too_deep > 0)
        export_note(job,
                    "left out %s of %s calls, those more than %u deep, which Perfetto cannot nest",
                    text_count(counts.too_deep).text, text_count(all).text, limits.depth);
    if (counts.untimed > 0)
        export_note(job, "left out %s of %s calls, those that --throttle did not time",
                    text_count(counts.untimed).text, text_count(all).text);
    if (counts.marks_kept < counts.marks)
        export_note(job, "kept one in %s of %s marks; --min-duration 0 keeps all",
                    text_count(limits.mark_stride).text, text_count(counts.marks).text);
}

void timeline_write(struct export_job *job, uint32_t depth, const struct slice_consumer *consumer,
                    void *state)
{
    struct slice_limits limits = {MAX(job->min_duration_ns, 0), depth, 1};

    if (job->min_duration_ns < 0 && job->limit > 0)
        limits = slices_choose_limits(job->trace, job->query, job->limit, depth);
    note_omissions(job, limits, slices_walk(job->trace, job->query, limits, consumer, state));
}
