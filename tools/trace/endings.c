#include "trace/endings.h"

#include "common/format/shared_memory.h"
#include "trace/ring_copy.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A child such as `sleep` or `yes` is often killed, but has no calls to lose. */
static bool is_child_without_calls(const struct process *process)
{
    return process->parent && process->threads->len == 0;
}

static void check_process(struct trace *trace, const struct process *process)
{
    /* A server may have many workers of the same name. */
    g_autofree char *name = process->parent && process->ending == PROCESS_KILLED
                                ? g_strdup_printf("%s (pid %u)", process->name, process->facts.pid)
                                : g_strdup(process->name);

    if (process->ending == PROCESS_RUNNING)
        trace_add_problem(trace, "%s is still running%s", name,
                          process->is_paused ? ", with recording paused" : "");
    if (process->ending < PROCESS_KILLED || process->ending >= PROCESS_RUNNING ||
        (is_child_without_calls(process) && !process->end_was_seen))
        return;
    if (process->ending == PROCESS_UNKNOWN)
        trace_add_problem(trace,
                          "%s has no end in this copy of the trace, which was made while it ran or "
                          "after it was killed",
                          name);
    else if (process->end_was_seen)
        trace_add_problem(trace, "%s was killed or crashed; its calls until then are here", name);
    else
        trace_add_problem(trace,
                          "%s was killed, or left by a raw system call; its calls until then are "
                          "here",
                          name);
}

/* Checks that each process in a run's list has its file. `names` are those of the trace's files. */
static void check_list(struct trace *trace, const char *path, GHashTable *names)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text = NULL;
    size_t bytes = 0;

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &text, &bytes, NULL);
    /* Machines that append at the same time over NFS can leave partial lines. */
    for (size_t at = 0, length; at < bytes; at += length + 1) {
        length = strspn(text + at, "0123456789abcdef-");
        if (length != DWELL_STEM_BYTES || text[at + length] != '\n')
            continue;

        g_autofree char *file =
            g_strdup_printf("%s/%.*s" DWELL_PROCESS_SUFFIX, folder, (int)length, text + at);

        /* The file may have been created since the directory was listed. */
        if (!g_hash_table_contains(names, strrchr(file, '/') + 1) && access(file, F_OK) < 0)
            trace_add_problem(trace, "a process is missing: %s is not there", file);
    }
}

static void check_lists(struct trace *trace, const GPtrArray *paths)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(names, strrchr(paths->pdata[i], '/') + 1);
    for (guint i = 0; i < paths->len; i++) {
        if (g_str_has_suffix(paths->pdata[i], DWELL_LIST_SUFFIX))
            check_list(trace, paths->pdata[i], names);
    }
    for (guint i = 0; i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];
        const struct process *first = run->processes->pdata[0];
        g_autofree char *name =
            g_strdup_printf("%016" G_GINT64_MODIFIER "x" DWELL_LIST_SUFFIX, run->number);

        if (first->facts.features & DWELL_FEATURE_LISTED && !g_hash_table_contains(names, name))
            trace_add_problem(trace, "processes may be missing: %s, which lists them, is not there",
                              name);
    }
}

/* A process that cannot write to the trace leaves its .lost file in shared memory. */
static bool has_shared_lost_file(const struct run *run)
{
    const struct process *first = run->processes->pdata[0];
    g_autofree char *path = shared_run_path(run->number, DWELL_LOST_SUFFIX);
    struct stat note, own;

    return lstat(path, &note) == 0 && stat(first->file, &own) == 0 &&
           dwell_trusts_note(own.st_uid, note.st_uid);
}

static bool has_lost_process(const struct trace *trace, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        if (g_str_has_suffix(paths->pdata[i], DWELL_LOST_SUFFIX))
            return true;
    }
    for (guint i = 0; i < trace->runs->len; i++) {
        if (has_shared_lost_file(trace->runs->pdata[i]))
            return true;
    }
    return false;
}

void endings_check(struct trace *trace, const GPtrArray *paths)
{
    bool is_running = false;

    if (trace_is_complete(trace) && has_lost_process(trace, paths))
        trace_add_problem(trace, "data is missing: a process could not write to the trace");
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        check_process(trace, process);
        is_running |= process->ending == PROCESS_RUNNING;
    }
    /* A process adds itself to the list before it creates its file, so during a run the list can be
     * ahead. */
    if (!is_running)
        check_lists(trace, paths);
    if (trace->processes->len == 0)
        trace_add_problem(trace, "data is missing: no process was recorded");
}
