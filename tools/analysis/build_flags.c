#include "analysis/build_flags.h"

#include "trace/query.h"

struct hook_flags *build_flags_read(struct trace *trace, char **modules)
{
    struct hook_flags *flags = hook_flags_create();
    const struct query query = {.modules = modules};

    for (guint i = 0; i < trace->modules->len; i++) {
        struct module *module = trace->modules->pdata[i];
        const struct function any = {.module = module, .module_name = module->name};

        if (!module->is_instrumented || query_visibility(&query, trace, &any) != VISIBILITY_SHOWN)
            continue;

        struct image *image = module_image(trace, module);
        if (image && !hook_flags_add(flags, image))
            trace_add_warning(trace,
                              "cannot tell whether the build of %s left functions out, since no "
                              "debug data holds its flags; build it with -g",
                              module->name);
    }
    return flags;
}
