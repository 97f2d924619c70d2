#include "trace/timeline.h"

#include "common/base/compare.h"

/* Processes on one machine share CLOCK_MONOTONIC if their offsets to real time differ by less than
 * this. Otherwise they are from different boots or time namespaces. */
#define SAME_CLOCK_NS INT64_C(1000000000)
/* Start times are clamped to this, so that damaged ones cannot overflow. */
#define RUN_NS_MAX (INT64_C(1) << 58)

static int compare_processes(const void *a, const void *b)
{
    const struct process *first = *(void *const *)a, *second = *(void *const *)b;

    return COMPARE(first->span.start_ns + first->clock_shift_ns,
                   second->span.start_ns + second->clock_shift_ns);
}

static int compare_threads(const void *a, const void *b)
{
    const struct thread *first = *(void *const *)a, *second = *(void *const *)b;

    return COMPARE(first->span.start_ns, second->span.start_ns);
}

/* Sets each clock_shift_ns to convert to real time. Processes that share a clock get exactly the
 * same shift. */
static void align_by_real_time(const struct trace *trace)
{
    g_autoptr(GHashTable) last_by_hostname = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < trace->processes->len; i++) {
        struct process *process = trace->processes->pdata[i];
        const struct process *last = g_hash_table_lookup(last_by_hostname, process->hostname);
        int64_t offset_ns = process->facts.realtime_offset_ns;

        if (last && ABS(last->clock_shift_ns - offset_ns) < SAME_CLOCK_NS)
            offset_ns = last->clock_shift_ns;
        process->clock_shift_ns = offset_ns;
        g_hash_table_insert(last_by_hostname, (char *)process->hostname, process);
    }
    g_ptr_array_sort(trace->processes, compare_processes);
}

void run_destroy(void *data)
{
    struct run *run = data;

    g_array_unref(run->gaps);
    g_ptr_array_unref(run->processes);
    g_free(run);
}

static void group_into_runs(struct trace *trace)
{
    g_autoptr(GHashTable) runs = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < trace->processes->len; i++) {
        struct process *process = trace->processes->pdata[i];
        struct run *run = g_hash_table_lookup(runs, &process->facts.run);

        if (!run) {
            run = g_new0(struct run, 1);
            run->index = trace->runs->len;
            run->number = process->facts.run;
            run->realtime_ns = process->span.start_ns + process->clock_shift_ns;
            run->gaps = g_array_new(FALSE, FALSE, sizeof(struct span));
            run->processes = g_ptr_array_new();
            g_hash_table_insert(runs, &run->number, run);
            g_ptr_array_add(trace->runs, run);
        }
        process->run = run;
        g_ptr_array_add(run->processes, process);
    }
}

static void shift_span(struct span *span, int64_t shift_ns)
{
    span->start_ns += shift_ns;
    span->end_ns += shift_ns;
}

static void shift_process(struct process *process, int64_t shift_ns)
{
    process->clock_shift_ns = shift_ns;
    process->kept_from_ns = process->kept_from_ns ? process->kept_from_ns + shift_ns : 0;
    shift_span(&process->span, shift_ns);
    for (guint i = 0; i < process->pauses->len; i++)
        shift_span(&g_array_index(process->pauses, struct span, i), shift_ns);
    for (guint i = 0; i < process->threads->len; i++) {
        struct thread *thread = process->threads->pdata[i];

        shift_span(&thread->span, shift_ns);
        for (guint k = 0; k < thread->blocks->len; k++)
            shift_span(&g_array_index(thread->blocks, struct block_entry, k).span, shift_ns);
    }
    g_ptr_array_sort(process->threads, compare_threads);
}

static void place_run(struct run *run, int64_t start_ns)
{
    run->span = (struct span){start_ns, start_ns};
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        int64_t delay_ns = process->span.start_ns + process->clock_shift_ns - run->realtime_ns;

        shift_process(process, start_ns + MIN(delay_ns, RUN_NS_MAX) - process->span.start_ns);
        run->span.end_ns = MAX(run->span.end_ns, process->span.end_ns);
    }
}

static char *process_key(const struct process *process, uint32_t pid)
{
    return g_strdup_printf("%u %" G_GUINT64_FORMAT " %s", pid, process->facts.pid_namespace,
                           process->hostname);
}

/* The parent is the latest earlier process with the same pid if that one called exec, and otherwise
 * the latest with the parent's pid. */
static void find_parents(const struct run *run)
{
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        g_autofree char *parent_key = process_key(process, process->facts.parent_pid);
        char *key = process_key(process, process->facts.pid);

        process->parent = g_hash_table_lookup(latest, key);
        if (!process->parent || process->parent->ending != PROCESS_EXECED)
            process->parent = g_hash_table_lookup(latest, parent_key);
        g_hash_table_insert(latest, key, process);
    }
}

/* A change in how many processes are recording, and how many are paused. */
struct change {
    int64_t time_ns;
    int recording, paused;
};

static int compare_changes(const void *a, const void *b)
{
    return COMPARE(((const struct change *)a)->time_ns, ((const struct change *)b)->time_ns);
}

static void add_changes(GArray *changes, struct span span, int recording, int paused)
{
    const struct change both[] = {{span.start_ns, recording, paused},
                                  {span.end_ns, -recording, -paused}};

    g_array_append_vals(changes, both, G_N_ELEMENTS(both));
}

static void add_process_changes(GArray *changes, const struct process *process)
{
    int64_t covered_ns = process->kept_from_ns;

    add_changes(changes, process->span, 1, 0);
    if (covered_ns > process->span.start_ns)
        add_changes(changes, (struct span){process->span.start_ns, covered_ns}, -1, 1);
    for (guint i = 0; i < process->pauses->len; i++) {
        struct span pause = g_array_index(process->pauses, struct span, i);

        pause.start_ns = MAX(pause.start_ns, covered_ns);
        if (pause.start_ns < pause.end_ns)
            add_changes(changes, pause, -1, 1);
    }
}

/* A run has a gap while some process is paused, and none is recording. A process without events,
 * such as a shell, has no say unless they are all like that. */
static void find_gaps(struct run *run)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    int recording = 0, paused = 0;
    bool has_events = false;

    for (guint i = 0; i < run->processes->len; i++)
        has_events |= ((const struct process *)run->processes->pdata[i])->threads->len > 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];

        if (process->threads->len > 0 || !has_events)
            add_process_changes(changes, process);
    }
    g_array_sort(changes, compare_changes);
    for (guint i = 0; i + 1 < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        struct span gap = {change[0].time_ns, change[1].time_ns};

        recording += change->recording;
        paused += change->paused;
        if (paused > 0 && recording <= 0 && gap.start_ns < gap.end_ns)
            g_array_append_val(run->gaps, gap);
    }
}

void timeline_place_processes(struct trace *trace)
{
    align_by_real_time(trace);
    group_into_runs(trace);
    /* The processes are put back below, run by run. */
    g_free(g_ptr_array_steal(trace->processes, NULL));
    for (guint i = 0; i < trace->runs->len; i++) {
        struct run *run = trace->runs->pdata[i];

        place_run(run, MIN(trace->span.end_ns, RUN_NS_MAX));
        find_parents(run);
        find_gaps(run);
        trace->span.end_ns = MAX(trace->span.end_ns, run->span.end_ns);
        g_ptr_array_extend(trace->processes, run->processes, NULL, NULL);
    }
    g_ptr_array_sort(trace->threads, compare_threads);
    for (guint i = 0; i < trace->processes->len; i++)
        ((struct process *)trace->processes->pdata[i])->index = i;
    for (guint i = 0; i < trace->threads->len; i++)
        ((struct thread *)trace->threads->pdata[i])->index = i;
}
