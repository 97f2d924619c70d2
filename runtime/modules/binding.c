#include "modules/binding.h"

#include "dwell/text.h"
#include "libcalls/libcalls.h"
#include "modules/exclude.h"
#include "modules/fibers.h"
#include "modules/loader.h"
#include "process/session.h"
#include "process/settings.h"
#include "process/untraced.h"
#include "record/hooks.h"

#include <string.h>

/* The read-only pages of the module being patched, if they have been made writable. */
static struct {
    uintptr_t start, end;
} unprotected;

bool binding_is_instrumented(const struct module *module)
{
    struct import import;

    for (size_t position = 0;
         !module_is_runtime(module) && dynamic_next_import(&module->dynamic, &position, &import);) {
        if (strcmp(import.name, ENTER_HOOK) == 0)
            return true;
    }
    return false;
}

bool binding_is_loader(const struct module *module)
{
    return strncmp(module->dynamic.soname, "ld-linux", strlen("ld-linux")) == 0;
}

static struct module *find_needed(const struct module *user, const char *name)
{
    struct module *module = modules_first_loaded();

    while (module && (module->other_namespace != user->other_namespace ||
                      (strcmp(module->dynamic.soname, name) != 0 &&
                       strcmp(text_file_name(module->path), text_file_name(name)) != 0)))
        module = module->next_loaded;
    return module;
}

void binding_find_scope(struct module *module, struct scope *scope)
{
    scope->module = scope->locals[0] = module;
    scope->count = !module->was_at_start;
    for (size_t i = 0; i < scope->count; i++) {
        const struct dynamic *dynamic = &scope->locals[i]->dynamic;

        for (const ElfW(Dyn) *entry = dynamic->entries; entry && entry->d_tag != DT_NULL; entry++) {
            struct module *needed = entry->d_tag == DT_NEEDED
                                        ? find_needed(module, dynamic->strings + entry->d_un.d_val)
                                        : NULL;

            for (size_t k = 0; k < scope->count && needed; k++)
                needed = scope->locals[k] == needed ? NULL : needed;
            if (needed && !needed->was_at_start && scope->count < SCOPE_MODULES_MAX)
                scope->locals[scope->count++] = needed;
        }
    }
}

/* glibc unloads its own modules without a call of dlclose(). */
static bool is_still_there(const struct module *module)
{
    const struct link_map *link = _r_debug.r_map;

    while (link && (link->l_ld != module->dynamic.entries || link->l_name != module->loader_name))
        link = link->l_next;
    return link != NULL;
}

/* The vDSO has no path, and is in no scope. */
static bool search_loaded(bool at_start, bool (*take)(struct module *candidate, void *data),
                          void *data)
{
    for (struct module *other = modules_first_loaded(); other; other = other->next_loaded) {
        if (other->was_at_start == at_start && !module_is_runtime(other) && *other->path == '/' &&
            (at_start || is_still_there(other)) && take(other, data))
            return true;
    }
    return false;
}

bool binding_search_scope(const struct scope *scope,
                          bool (*take)(struct module *candidate, void *data), void *data)
{
    if (search_loaded(true, take, data))
        return true;
    for (size_t i = 0; i < scope->count; i++) {
        if (take(scope->locals[i], data))
            return true;
    }
    return search_loaded(false, take, data);
}

void binding_set_import(struct module *module, void **slot, void *target)
{
    for (size_t i = 0; i < module->segment_count && unprotected.end == 0; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t page_mask = ~(os_page_bytes() - 1);
        uintptr_t start = module->record.bias + segment->p_vaddr;
        uintptr_t end = (start + segment->p_memsz) & page_mask;

        if (segment->p_type != PT_GNU_RELRO || (uintptr_t)slot < start || (uintptr_t)slot >= end)
            continue;
        if (os_protect(start & page_mask, end - (start & page_mask), true) < 0)
            return;
        unprotected.start = start & page_mask;
        unprotected.end = end;
    }
    /* Another thread may be calling through it. Pairs with that thread's dependent load. */
    __atomic_store_n(slot, target, __ATOMIC_RELEASE);
}

static void protect_again(void)
{
    if (unprotected.end != 0)
        os_protect(unprotected.start, unprotected.end - unprotected.start, false);
    unprotected.end = 0;
}

void binding_redirect(const struct link_map *link, const char *name, void *target)
{
    struct dl_phdr_info info = loader_describe(link);
    struct module module = {.record.bias = info.dlpi_addr,
                            .dynamic = dynamic_read(link->l_addr, link->l_ld),
                            .segments = info.dlpi_phdr,
                            .segment_count = info.dlpi_phnum};
    struct import import;

    for (size_t position = 0; dynamic_next_import(&module.dynamic, &position, &import);) {
        if (strcmp(import.name, name) == 0)
            binding_set_import(&module, import.slot, target);
    }
    protect_again();
}

static bool take_begin_catch(struct module *candidate, void *found)
{
    *(void **)found = dynamic_find_function(&candidate->dynamic, "__cxa_begin_catch");
    return *(void **)found != NULL;
}

/* Our other wrappers would act on the program's glibc, not on that of the namespace. */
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
        binding_set_import(module, import.slot, ours);
    }
    return had_other_hook;
}

/* The start-up files, which bring DT_INIT, add one constructor of their own. */
static bool has_constructors(const struct module *module)
{
    size_t count = 0;

    for (const ElfW(Dyn) *entry = module->dynamic.entries; entry->d_tag != DT_NULL; entry++)
        count += entry->d_tag == DT_INIT_ARRAYSZ ? entry->d_un.d_val / sizeof(void *) : 0;
    return count > (dynamic_pointer(&module->dynamic, DT_INIT) ? 1 : 0);
}

static void end_by_exit(void *unused __attribute__((unused)))
{
    session_end(DWELL_ENDING_EXIT);
}

/* The exit() of another namespace's glibc runs only its own handlers, and no destructor of ours. */
static void join_namespace(struct module *module)
{
    int (*at_exit)(void (*handler)(void *), void *argument, void *library);

    module->own_libc = find_needed(module, "libc.so.6");
    if (module == module->own_libc &&
        (at_exit = dynamic_find_function(&module->dynamic, "__cxa_atexit")))
        at_exit(end_by_exit, NULL, NULL);
}

/* `has_run` says that constructors may have called into the module already. */
static void patch(struct module *module, bool has_run)
{
    module->is_patched = true;
    if (module_is_runtime(module) || libcalls_is_patched(module))
        return;
    if (!module->was_at_start) {
        struct scope scope;

        binding_find_scope(module, &scope);
        binding_search_scope(&scope, take_begin_catch, &module->begin_catch);
        if (module->other_namespace)
            join_namespace(module);
        if ((module->record.flags & DWELL_MODULE_INSTRUMENTED || module->other_namespace) &&
            bind_to_runtime(module) && has_run && hooks_are_recording() &&
            !exclude_covers_module(module))
            untraced_note_constructors(module->path);
    }
    if (!module->other_namespace)
        fibers_bind(module);
    if (settings.features & DWELL_FEATURE_LIBCALLS && !module->other_namespace)
        libcalls_patch(module);
    protect_again();
}

void binding_patch_new_modules(uintptr_t initialising)
{
    /* A library comes before those that it needs, and its constructors may call them. */
    bool has_run = false;

    for (struct module *module = modules_first_loaded(); module; module = module->next_loaded) {
        if (module->is_patched && (module->was_at_start || initialising < module->record.start ||
                                   initialising >= module->record.end))
            continue;
        has_run |= (!initialising || module->other_namespace) && has_constructors(module);
        patch(module, has_run);
    }
}
