#include "modules/binding.h"

#include "dwell/text.h"
#include "libcalls/libcalls.h"
#include "process/settings.h"
#include "record/hooks.h"

#include <string.h>

#define ENTER_HOOK "__cyg_profile_func_enter"

enum { SCOPE_MODULES_MAX = 256 };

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

static struct module *find_needed(const char *name)
{
    struct module *module = modules_first_loaded();

    while (module && strcmp(module->dynamic.soname, name) != 0 &&
           strcmp(text_file_name(module->path), text_file_name(name)) != 0)
        module = module->next_loaded;
    return module;
}

/* The module and what it needs, breadth first. */
static size_t list_local_scope(struct module *module, struct module **scope)
{
    size_t count = 1;

    scope[0] = module;
    for (size_t i = 0; i < count; i++) {
        const struct dynamic *dynamic = &scope[i]->dynamic;

        for (const ElfW(Dyn) *entry = dynamic->entries; entry && entry->d_tag != DT_NULL; entry++) {
            struct module *needed = entry->d_tag == DT_NEEDED
                                        ? find_needed(dynamic->strings + entry->d_un.d_val)
                                        : NULL;

            for (size_t k = 0; k < count && needed; k++)
                needed = scope[k] == needed ? NULL : needed;
            if (needed && count < SCOPE_MODULES_MAX)
                scope[count++] = needed;
        }
    }
    return count;
}

static bool search_loaded(bool at_start, bool (*take)(struct module *candidate, void *data),
                          void *data)
{
    for (struct module *other = modules_first_loaded(); other; other = other->next_loaded) {
        if (other->was_at_start == at_start && !module_is_runtime(other) && take(other, data))
            return true;
    }
    return false;
}

bool binding_search_scope(struct module *module, bool (*take)(struct module *candidate, void *data),
                          void *data)
{
    struct module *scope[SCOPE_MODULES_MAX];
    size_t count;

    if (search_loaded(true, take, data))
        return true;
    count = module->was_at_start ? 0 : list_local_scope(module, scope);
    for (size_t i = 0; i < count; i++) {
        if (!module_is_runtime(scope[i]) && take(scope[i], data))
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

static bool take_begin_catch(struct module *candidate, void *found)
{
    *(void **)found = dynamic_find_function(&candidate->dynamic, "__cxa_begin_catch");
    return *(void **)found != NULL;
}

/* RTLD_DEEPBIND binds a library to glibc's empty hooks and unwrapped functions. Other libraries are
 * bound to ours already, or would be on first use. */
static void bind_to_runtime(struct module *module)
{
    const struct dynamic *runtime = &modules_find((uintptr_t)bind_to_runtime, 0)->dynamic;
    struct import import;

    for (size_t position = 0; dynamic_next_import(&module->dynamic, &position, &import);) {
        void *ours = dynamic_find_function(runtime, import.name);
        const struct module *bound = modules_find((uintptr_t)*import.slot, UINT32_MAX);

        /* The program's own definition comes before ours. */
        if (ours && *import.slot != ours && !(bound && bound->record.flags & DWELL_MODULE_MAIN))
            binding_set_import(module, import.slot, ours);
    }
}

static void patch(struct module *module)
{
    module->is_patched = true;
    if (module_is_runtime(module))
        return;
    if (!module->was_at_start) {
        binding_search_scope(module, take_begin_catch, &module->begin_catch);
        if (module->record.flags & DWELL_MODULE_INSTRUMENTED)
            bind_to_runtime(module);
    }
    if (settings.features & DWELL_FEATURE_LIBCALLS)
        libcalls_patch(module);
    if (unprotected.end != 0)
        os_protect(unprotected.start, unprotected.end - unprotected.start, false);
    unprotected.end = 0;
}

void binding_patch_new_modules(uintptr_t initialising)
{
    for (struct module *module = modules_first_loaded(); module; module = module->next_loaded) {
        if (!module->is_patched || (!module->was_at_start && initialising >= module->record.start &&
                                    initialising < module->record.end))
            patch(module);
    }
}
