#include "analysis/order/placement.h"

#include "analysis/build_flags.h"

#include <string.h>

static bool was_built_with_exclusions(struct trace *trace, const struct query *query)
{
    g_autoptr(HookFlags) flags = build_flags_read(trace, query->modules);

    return flags->functions->len + flags->files->len > 0;
}

const char *placement_find_gap(struct trace *trace, const struct query *query)
{
    if (!trace_is_complete(trace))
        return trace->problems->pdata[0];
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->pauses->len > 0)
            return "recording was paused";
        if (process->kept_from_ns > process->span.start_ns)
            return "--keep-last dropped its beginning";
        if (strstr(process->filters, "exclude"))
            return "--exclude left functions out";
    }
    if (was_built_with_exclusions(trace, query))
        return "the build left functions out, as the flags of 'dwell tune' and --no-system-headers "
               "do, and needs plain -finstrument-functions";
    return NULL;
}

char *placement_module_of(const struct trace *trace, const char *binary)
{
    g_autofree char *path = g_canonicalize_filename(binary, NULL);
    char *name = NULL;

    for (guint i = 0; i < trace->modules->len; i++) {
        const struct module *module = trace->modules->pdata[i];
        g_autofree char *end = g_build_filename("/", module->name, NULL);

        if (g_str_has_suffix(path, end))
            name = module->name;
    }
    return name;
}

static bool is_code(const struct placement *placement, const struct function *function)
{
    return function->kind == FUNCTION_INSTRUMENTED ||
           (function->kind == FUNCTION_LIBCALL && placement->has_libcalls);
}

static bool is_placed(G_GNUC_UNUSED struct trace *trace, const struct function *function,
                      const void *context)
{
    const struct placement *placement = context;

    return is_code(placement, function) && link_names_find(placement->names, function)->len > 0;
}

struct choice placement_choice(struct trace *trace, const struct placement *placement)
{
    return (struct choice){.trace = trace, .test = is_placed, .context = placement};
}

struct placement_tally placement_filter(struct trace *trace, const struct placement *placement,
                                        GArray *first_calls)
{
    struct first_call *calls = (struct first_call *)first_calls->data;
    struct placement_tally tally = {0};
    guint placed = 0;

    for (guint i = 0; i < first_calls->len; i++) {
        const struct function *function = trace_function(trace, calls[i].function);

        tally.called += is_code(placement, function);
        if (!is_placed(trace, function, placement)) {
            tally.absent += is_code(placement, function) && function->has_symbol;
            tally.nameless += is_code(placement, function) && !function->has_symbol;
            continue;
        }
        if (!tally.module)
            tally.module = function->module_name;
        else if (strcmp(tally.module, function->module_name) != 0)
            tally.other_module = function->module_name;
        calls[placed++] = calls[i];
    }
    g_array_set_size(first_calls, placed);
    return tally;
}
