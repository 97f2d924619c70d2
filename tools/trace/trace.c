#include "trace/trace.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

/* More messages than this would only bury the first. */
enum { MESSAGES_MAX = 20 };

G_DEFINE_QUARK(dwell - error - quark, dwell_error)

static void add_message(struct trace *trace, GPtrArray *messages, char *message)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&trace->lock);
    bool is_new = !g_ptr_array_find_with_equal_func(messages, message, g_str_equal, NULL);

    if (is_new && messages->len < MESSAGES_MAX)
        g_ptr_array_add(messages, g_steal_pointer(&message));
    else if (is_new && messages->len == MESSAGES_MAX)
        g_ptr_array_add(messages, g_strdup("and more of the kind"));
    g_free(message);
}

void trace_add_problem(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_message(trace, trace->problems, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void trace_add_warning(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_message(trace, trace->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool trace_is_running(const struct trace *trace)
{
    for (guint i = 0; i < trace->processes->len; i++) {
        if (((const struct process *)trace->processes->pdata[i])->ending == PROCESS_RUNNING)
            return true;
    }
    return trace->processes->len == 0;
}

void trace_forget_summaries(struct trace *trace)
{
    g_ptr_array_set_size(trace->summary_sets, 0);
}

bool trace_is_only_patched(const struct trace *trace)
{
    bool is_patched = false;

    for (guint i = 0; i < trace->modules->len; i++) {
        const struct module *module = trace->modules->pdata[i];

        if (module->is_instrumented)
            return false;
        is_patched |= module->is_patched;
    }
    return is_patched;
}

bool process_is_patched(const struct process *process)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        if (g_array_index(process->mappings, struct mapping, i).module->is_patched)
            return true;
    }
    return false;
}

bool process_wants_samples(const struct process *process)
{
    uint32_t features = process->facts.features;

    return process->facts.clock < DWELL_CLOCK_WALL && !(features & DWELL_FEATURE_NO_SAMPLE) &&
           (features & DWELL_FEATURE_SAMPLE || process_is_patched(process));
}

static int64_t overlap_ns(struct span a, struct span b)
{
    return MAX(MIN(a.end_ns, b.end_ns) - MAX(a.start_ns, b.start_ns), 0);
}

int64_t run_elapsed_ns(const struct run *run, struct span range)
{
    int64_t elapsed_ns = overlap_ns(run->span, range);

    for (guint i = 0; i < run->gaps->len; i++)
        elapsed_ns -= overlap_ns(g_array_index(run->gaps, struct span, i), range);
    return MAX(elapsed_ns, 0);
}

int64_t process_missing_ns(const struct process *process, struct span range)
{
    int64_t missing_ns = 0, kept_ns = MAX(process->kept_from_ns, process->span.start_ns);
    struct span dropped = {MAX(process->span.start_ns, range.start_ns), MIN(kept_ns, range.end_ns)};

    for (guint i = 0; i < process->pauses->len; i++) {
        struct span pause = g_array_index(process->pauses, struct span, i);

        missing_ns += run_elapsed_ns(
            process->run, (struct span){MAX(MAX(pause.start_ns, kept_ns), range.start_ns),
                                        MIN(pause.end_ns, range.end_ns)});
    }
    return missing_ns + run_elapsed_ns(process->run, dropped);
}

bool process_has_hooks(const struct process *process)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        if (module_is_traced(g_array_index(process->mappings, struct mapping, i).module))
            return true;
    }
    return process->threads->len > 0;
}

static bool covers(const struct mapping *mapping, uint64_t address)
{
    return address >= mapping->start && address < mapping->end;
}

static int compare_to_epoch(const void *mapping, const void *epoch)
{
    return COMPARE(((const struct mapping *)mapping)->epoch, *(const uint32_t *)epoch);
}

const struct mapping *process_find_mapping(const struct process *process, uint64_t address,
                                           uint32_t epoch)
{
    const struct mapping *mappings = (const void *)process->mappings->data;

    /* Modules that were loaded at the start are never unloaded. */
    for (guint i = 0; i < process->mappings->len && mappings[i].epoch == 0; i++) {
        if (covers(&mappings[i], address))
            return &mappings[i];
    }

    /* Mappings are in order of epoch. A program that loads plugins can have very many. */
    guint known = count_up_to(process->mappings, &epoch, compare_to_epoch);

    for (guint i = known; i-- > 0;) {
        if (covers(&mappings[i], address))
            return &mappings[i];
    }
    /* The runtime may have noticed the module only after the call. */
    for (guint i = known; i < process->mappings->len; i++) {
        if (covers(&mappings[i], address))
            return &mappings[i];
    }
    return NULL;
}
