#include "trace/open.h"

#include "common/base/text.h"
#include "common/format/shared_memory.h"
#include "trace/block.h"
#include "trace/block_index.h"
#include "trace/directory.h"
#include "trace/endings.h"
#include "trace/event_curve.h"
#include "trace/function.h"
#include "trace/process_file.h"
#include "trace/snapshots.h"
#include "trace/timeline.h"
#include "trace/untraced.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct trace *trace_create(void)
{
    struct trace *trace = g_new0(struct trace, 1);

    trace->runs = g_ptr_array_new_with_free_func(run_destroy);
    trace->processes = g_ptr_array_new_with_free_func(process_destroy);
    trace->threads = g_ptr_array_new_with_free_func(thread_destroy);
    trace->modules = g_ptr_array_new_with_free_func(module_destroy);
    trace->modules_by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    trace->image_paths =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    trace->matched = g_hash_table_new(g_str_hash, g_str_equal);
    trace->snapshots = g_ptr_array_new_with_free_func(snapshot_destroy);
    trace->problems = g_ptr_array_new_with_free_func(g_free);
    trace->warnings = g_ptr_array_new_with_free_func(g_free);
    trace->function_store = function_store_create();
    trace->spare_readers = g_async_queue_new_full(block_reader_destroy);
    trace->strings = g_string_chunk_new(1 << 14);
    trace->summary_sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    return trace;
}

void trace_close(struct trace *trace)
{
    g_async_queue_unref(trace->spare_readers);
    g_clear_pointer(&trace->event_curve, g_array_unref);
    function_store_destroy(trace->function_store);
    g_ptr_array_unref(trace->warnings);
    g_ptr_array_unref(trace->problems);
    g_ptr_array_unref(trace->snapshots);
    g_hash_table_unref(trace->matched);
    g_hash_table_unref(trace->image_paths);
    g_hash_table_unref(trace->modules_by_identity);
    g_ptr_array_unref(trace->modules);
    g_ptr_array_unref(trace->threads);
    g_ptr_array_unref(trace->processes);
    g_ptr_array_unref(trace->runs);
    g_ptr_array_unref(trace->summary_sets);
    g_string_chunk_free(trace->strings);
    g_free(trace);
}

static bool list_trace(const char *directory, GPtrArray *paths, GError **error)
{
    GPtrArray *found;

    if (access(directory, R_OK) != 0) {
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED, "cannot open %s: %s", directory,
                    g_strerror(errno));
        return false;
    }
    if (!directory_is_trace(directory)) {
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "%s is not a trace: name a directory that 'dwell record' wrote", directory);
        return false;
    }
    found = directory_list(directory, NULL, error);
    if (found)
        g_ptr_array_extend_and_steal(paths, found);
    return found != NULL;
}

static int compare_file_names(const void *a, const void *b)
{
    return strcmp(text_file_name(*(char *const *)a), text_file_name(*(char *const *)b));
}

static void index_images(struct trace *trace, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *name = text_file_name(paths->pdata[i]);
        g_autofree char *key = g_strndup(name, strcspn(name, "."));
        GPtrArray *same_key = g_hash_table_lookup(trace->image_paths, key);

        if (!g_str_has_suffix(name, DWELL_IMAGE_SUFFIX))
            continue;
        if (!same_key) {
            same_key = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(trace->image_paths, g_steal_pointer(&key), same_key);
        }
        g_ptr_array_add(same_key, g_strdup(paths->pdata[i]));
    }
}

/* `paths` are sorted by file name, which brings a process's files together. */
static bool load_processes(struct trace *trace, const GPtrArray *paths, GError **error)
{
    for (guint first = 0, end = 0; first < paths->len; first = end) {
        g_autoptr(GPtrArray) blocks = g_ptr_array_new();
        struct process_files files = {.blocks = blocks};
        const char *stem = text_file_name(paths->pdata[first]);

        for (; end < paths->len &&
               strncmp(stem, text_file_name(paths->pdata[end]), DWELL_STEM_BYTES) == 0;
             end++) {
            char *path = paths->pdata[end];

            if (g_str_has_suffix(path, DWELL_PROCESS_SUFFIX))
                files.process = path;
            else if (g_str_has_suffix(path, DWELL_RECENT_SUFFIX))
                files.recent = path;
            else if (g_str_has_suffix(path, DWELL_RINGS_SUFFIX) &&
                     !g_str_has_suffix(path, DWELL_RESCUED_SUFFIX))
                files.rings = path;
            else if (g_str_has_suffix(path, DWELL_BLOCKS_SUFFIX))
                g_ptr_array_add(blocks, path);
        }
        if (files.process && !process_file_load(trace, &files, error))
            return false;
        if (!files.process && (files.rings || blocks->len > 0))
            trace_add_problem(trace, "the process file of %s is missing",
                              (char *)paths->pdata[first]);
    }
    return true;
}

static void add_up(struct trace *trace)
{
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        trace->lost_events += process->lost_events;
        trace->features |= process->facts.features;
        trace->lacks_run_delay |=
            process->threads->len > 0 && !(process->facts.features & DWELL_FEATURE_RUN_DELAY);
        if (i > 0 && process->facts.clock != trace->clock)
            trace_add_warning(trace, "this trace mixes modes of --clock; only the times that all "
                                     "of them have are shown");
        trace->clock = MAX(trace->clock, (enum dwell_clock)process->facts.clock);
    }
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];

        trace->calls += thread->calls;
        trace->counted_calls += thread->counted_calls;
        trace->samples += thread->samples;
        trace->has_samples |= thread->has_samples;
        trace->events += thread->events;
    }
}

struct trace *trace_open(const char *const *directories, GError **error)
{
    g_autoptr(Trace) trace = trace_create();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *const *directory = directories; *directory; directory++) {
        if (!list_trace(*directory, paths, error))
            return NULL;
    }

    g_autofree char *absolute = g_canonicalize_filename(directories[0], NULL);

    trace->path = g_string_chunk_insert(trace->strings, absolute);
    g_ptr_array_sort(paths, compare_file_names);
    index_images(trace, paths);
    if (!load_processes(trace, paths, error))
        return NULL;
    timeline_place_processes(trace);
    endings_check(trace, paths);
    untraced_load(trace, paths);
    snapshots_load(trace, paths);
    add_up(trace);
    trace->event_curve = event_curve_create(trace);
    modules_assign_names(trace);
    return g_steal_pointer(&trace);
}
