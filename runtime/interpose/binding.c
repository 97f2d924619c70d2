#include "interpose/binding.h"

#include "filter/exclude.h"
#include "interpose/fibers.h"
#include "libcalls/libcalls.h"
#include "locks/rebind.h"
#include "modules/dynamic.h"
#include "modules/imports.h"
#include "modules/modules.h"
#include "patch/patch.h"
#include "process/mode.h"
#include "process/settings.h"
#include "session/session.h"
#include "store/untraced.h"

#include <string.h>

static bool take_begin_catch(struct module *candidate, void *found)
{
    *(void **)found = dynamic_find_function(&candidate->dynamic, "__cxa_begin_catch");
    return *(void **)found != NULL;
}

/* A dlmopen() namespace has a glibc of its own. Only these wrappers work there; the others would
 * call the program's glibc. */
static bool suits_any_namespace(const char *name)
{
    static const char *const names[] = {
        ENTER_HOOK, EXIT_HOOK,  "dlsym",      "dlvsym",        "dlclose",     "_exit",     "_Exit",
        "longjmp",  "_longjmp", "siglongjmp", "__longjmp_chk", "swapcontext", "setcontext"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

/* RTLD_DEEPBIND and dlmopen() bind a library to glibc's empty hooks and unwrapped functions. Other
 * libraries are bound to ours already, or would be on first use. Returns whether the entry hook was
 * bound to another. */
static bool bind_to_runtime(struct module *module)
{
    const struct dynamic *runtime = &modules_find((uintptr_t)bind_to_runtime, 0)->dynamic;
    struct import import;
    bool had_other_hook = false;

    for (size_t position = 0; dynamic_next_import(&module->dynamic, &position, &import);) {
        void *ours = dynamic_find_function(runtime, import.name);
        const struct module *bound =
            ours ? modules_find((uintptr_t)*import.slot, UINT32_MAX) : NULL;

        /* The program's own definition comes before ours. */
        if (!ours || *import.slot == ours || (bound && bound->record.flags & DWELL_MODULE_MAIN) ||
            (module->other_namespace && !suits_any_namespace(import.name)))
            continue;
        had_other_hook |= bound != module && strcmp(import.name, ENTER_HOOK) == 0;
        imports_set(module, import.slot, ours);
    }
    return had_other_hook;
}

/* The start-up files, which bring DT_INIT, add one constructor of their own. */
static bool has_constructors(const struct module *module)
{
    size_t count = dynamic_value(module->dynamic.entries, DT_INIT_ARRAYSZ) / sizeof(void *);

    return count > (dynamic_pointer(&module->dynamic, DT_INIT) ? 1 : 0);
}

static void end_by_exit(void *unused __attribute__((unused)))
{
    session_end(DWELL_ENDING_EXIT);
}

/* The exit() of another namespace's glibc runs only its own handlers, and no destructor of ours. So
 * a handler registered with that glibc ends the session. */
static void join_namespace(struct module *module)
{
    int (*at_exit)(void (*handler)(void *), void *argument, void *library);

    module->own_libc = imports_find_needed(module, "libc.so.6");
    if (module == module->own_libc &&
        (at_exit = dynamic_find_function(&module->dynamic, "__cxa_atexit")))
        at_exit(end_by_exit, NULL, NULL);
}

/* `has_run` says that constructors may have called into the module already. */
static void bind_module(struct module *module, bool has_run)
{
    module->is_bound = true;
    if (module_is_runtime(module) || libcalls_is_patched(module))
        return;
    if (!module->was_at_start) {
        struct scope scope;

        imports_find_scope(module, &scope);
        imports_search_scope(&scope, take_begin_catch, &module->begin_catch);
        if (module->other_namespace)
            join_namespace(module);
        if ((module->record.flags & DWELL_MODULE_INSTRUMENTED || module->other_namespace) &&
            bind_to_runtime(module) && has_run && mode_is_recording() &&
            !exclude_covers_module(module))
            untraced_note_constructors(module->path);
    }
    if (!module->other_namespace)
        fibers_bind(module);
    if (settings.features & DWELL_FEATURE_LOCKS && !module->other_namespace)
        rebind_locks(module);
    if (settings.features & DWELL_FEATURE_LIBCALLS && !module->other_namespace)
        libcalls_patch(module);
    imports_protect_again();
}

void binding_patch_new_modules(uintptr_t initialising)
{
    /* The list has a library before those that it needs. So once a library with constructors has
     * been passed, they may already have called into any later one. */
    bool has_run = false;

    for (struct module *module = modules_first_loaded(); module; module = module->next_loaded) {
        if (module->is_bound && (module->was_at_start || !module_covers(module, initialising)))
            continue;
        has_run |= (!initialising || module->other_namespace) && has_constructors(module);
        patch_module(module, has_run);
        bind_module(module, has_run);
    }
}
