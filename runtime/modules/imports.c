#include "modules/imports.h"

#include "modules/loader.h"
#include "os/os.h"

#include <string.h>

/* The read-only pages of the module being patched, if they have been made writable. */
static INHERITED struct {
    uintptr_t start, end;
} unprotected;

bool imports_is_loader(const struct module *module)
{
    return strncmp(module->dynamic.soname, "ld-linux", strlen("ld-linux")) == 0;
}

struct module *imports_find_needed(const struct module *user, const char *name)
{
    struct module *module = modules_first_loaded();

    while (module && (module->other_namespace != user->other_namespace ||
                      (strcmp(module->dynamic.soname, name) != 0 &&
                       strcmp(text_file_name(module->path), text_file_name(name)) != 0)))
        module = module->next_loaded;
    return module;
}

void imports_find_scope(struct module *module, struct scope *scope)
{
    scope->module = scope->locals[0] = module;
    scope->count = !module->was_at_start;
    for (size_t i = 0; i < scope->count; i++) {
        const struct dynamic *dynamic = &scope->locals[i]->dynamic;

        for (const ElfW(Dyn) *entry = dynamic->entries; entry && entry->d_tag != DT_NULL; entry++) {
            struct module *needed =
                entry->d_tag == DT_NEEDED
                    ? imports_find_needed(module, dynamic->strings + entry->d_un.d_val)
                    : NULL;

            for (size_t k = 0; k < scope->count && needed; k++)
                needed = scope->locals[k] == needed ? NULL : needed;
            if (needed && !needed->was_at_start && scope->count < SCOPE_MODULES_MAX)
                scope->locals[scope->count++] = needed;
        }
    }
}

/* glibc unloads its own modules without calling dlclose(), so our list may be out of date. */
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

bool imports_search_scope(const struct scope *scope,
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

void imports_set(struct module *module, void **slot, void *target)
{
    for (size_t i = 0; i < module->segment_count && unprotected.end == 0; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t page_mask = ~(os_page_bytes() - 1);
        uintptr_t start = module->record.bias + segment->p_vaddr;
        uintptr_t end = (start + segment->p_memsz) & page_mask;

        if (segment->p_type != PT_GNU_RELRO || (uintptr_t)slot < start || (uintptr_t)slot >= end)
            continue;
        if (os_protect(start & page_mask, end - (start & page_mask), PROT_READ | PROT_WRITE) < 0)
            return;
        unprotected.start = start & page_mask;
        unprotected.end = end;
    }
    /* Another thread may be calling through the slot. Pairs with that thread's load of the slot, on
     * which its jump depends. */
    __atomic_store_n(slot, target, __ATOMIC_RELEASE);
}

void imports_protect_again(void)
{
    if (unprotected.end != 0)
        os_protect(unprotected.start, unprotected.end - unprotected.start, PROT_READ);
    unprotected.end = 0;
}

void imports_redirect(const struct link_map *link, const char *name, void *target)
{
    struct dl_phdr_info info = loader_describe(link);
    struct module module = {.record.bias = info.dlpi_addr,
                            .dynamic = dynamic_read(link->l_addr, link->l_ld),
                            .segments = info.dlpi_phdr,
                            .segment_count = info.dlpi_phnum};
    struct import import;

    for (size_t position = 0; dynamic_next_import(&module.dynamic, &position, &import);) {
        if (strcmp(import.name, name) == 0)
            imports_set(&module, import.slot, target);
    }
    imports_protect_again();
}
