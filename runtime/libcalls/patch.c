/* Makes a route for each import of a module, and patches the module to call through them. */
#include "arch/code.h"
#include "libcalls/callee.h"
#include "libcalls/code.h"
#include "libcalls/libcalls.h"
#include "libcalls/route.h"
#include "modules/dynamic.h"
#include "modules/imports.h"
#include "modules/modules.h"
#include "os/os.h"
#include "process/message.h"
#include "trampoline/near_memory.h"
#include "trampoline/sites.h"

/* A module's routes. One mapping holds this header, the routes, a copy of the PLT's relocations,
 * and then pages of code: the stubs and the veneers. */
struct table {
    struct table *next;
    size_t bytes;
    struct scope scope;
    /* One word that patching changed, and its new value. If the word differs, the module was loaded
     * again at the same address. */
    const void *patched_word;
    uint64_t patched_value;

    ElfW(Rela) * relocations;
    char *stubs, *veneers;
    size_t calls, pointers; /* How many routes there are of each kind, in this order. */
    struct route routes[];
};

static INHERITED struct table *tables;

static bool is_routable(const struct module *module, const struct import *import)
{
    const ElfW(Sym) *symbol = &module->dynamic.symbols[import->symbol];
    int type = ELF64_ST_TYPE(symbol->st_info);

    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && *import->slot &&
           arch_keeps_convention(symbol) && callee_may_be_routed(import->name);
}

static struct table *table_create(struct module *module)
{
    size_t calls = module->dynamic.calls.count, pointers = 0;
    size_t route_bytes, data_bytes, stub_bytes, bytes;
    struct import import;
    struct table *table;

    for (size_t position = calls; dynamic_next_import(&module->dynamic, &position, &import);)
        pointers += !import.is_call && is_routable(module, &import);
    route_bytes = sizeof *table + (calls + pointers) * sizeof(struct route);
    data_bytes = os_whole_pages(route_bytes + calls * sizeof(ElfW(Rela)));
    stub_bytes = (calls + pointers) * ARCH_STUB_BYTES;
    bytes = data_bytes + os_whole_pages(stub_bytes + pointers * ARCH_VENEER_BYTES);
    if (calls + pointers == 0 || !(table = near_memory_map(module, bytes)))
        return NULL;
    os_prefault(table, data_bytes + stub_bytes);
    table->bytes = bytes;
    table->relocations = (void *)((char *)table + route_bytes);
    table->stubs = (char *)table + data_bytes;
    table->veneers = table->stubs + stub_bytes;
    imports_find_scope(module, &table->scope);
    table->next = tables;
    tables = table;
    return table;
}

static void drop_stale_tables(const struct module *reloaded)
{
    for (struct table **link = &tables; *link;) {
        struct table *table = *link;

        if (table->scope.module->is_loaded && table->scope.module != reloaded) {
            link = &table->next;
        } else {
            *link = table->next;
            os_unmap(table, table->bytes);
        }
    }
}

static void remember_patched_word(struct table *table, const void *word)
{
    table->patched_word = word;
    memcpy(&table->patched_value, word, sizeof table->patched_value);
}

bool libcalls_is_patched(const struct module *module)
{
    const struct table *table = tables;

    while (table && table->scope.module != module)
        table = table->next;
    return table && table->patched_word &&
           memcmp(table->patched_word, &table->patched_value, sizeof table->patched_value) == 0;
}

static void start_route(struct table *table, struct route *route, const struct import *import,
                        size_t relocation)
{
    char *stub = table->stubs + (route - table->routes) * ARCH_STUB_BYTES;

    *route = (struct route){.entry = trampoline_of_libcalls,
                            .source = import->is_call ? &route->target : import->slot,
                            .target = *import->slot,
                            .resume = stub + ARCH_RESUME_OFFSET,
                            .slot = import->slot,
                            .scope = &table->scope,
                            .symbol = (uint32_t)import->symbol};
    arch_write_stub(stub, route, &route->target, import->slot, (uint32_t)relocation);
}

/* An unbound slot points back into its module's PLT. A slot that one of the module's own ifuncs has
 * filled looks the same, and treating it as unbound does no harm. */
static bool seems_unbound(const struct module *module, const struct import *import)
{
    uintptr_t target = (uintptr_t)*import->slot;

    return module_covers(module, target) &&
           target != module->record.bias + module->dynamic.symbols[import->symbol].st_value;
}

/* The entry of the dynamic section that locates the PLT's relocations, if it can be changed. */
static void **find_relocations_entry(const struct module *module)
{
    const ElfW(Dyn) *entry = module->dynamic.entries;
    bool is_writable = false;

    for (size_t i = 0; i < module->segment_count; i++)
        is_writable |=
            module->segments[i].p_type == PT_DYNAMIC && module->segments[i].p_flags & PF_W;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_JMPREL)
        entry++;
    return is_writable && entry->d_tag == DT_JMPREL ? (void **)&entry->d_un.d_ptr : NULL;
}

/* Adds the routes of PLT slots, and returns whether any slot is still unbound. The loader is given
 * a copy of the relocations in which each of those names the route's `target` instead of the slot.
 * So the loader still does the binding, and still does it lazily. */
static bool add_call_routes(struct module *module, struct table *table)
{
    const struct relocations *calls = &module->dynamic.calls;
    bool may_be_lazy = find_relocations_entry(module), is_lazy = false;
    struct import import;

    for (size_t next = 0;
         dynamic_next_import(&module->dynamic, &next, &import) && next <= calls->count;) {
        struct route *route = &table->routes[table->calls];
        bool is_unbound = seems_unbound(module, &import);

        if (!import.is_call || !is_routable(module, &import) || (is_unbound && !may_be_lazy))
            continue;
        start_route(table, route, &import, next - 1);
        table->calls++;
        if (!is_unbound)
            continue;
        if (!is_lazy)
            memcpy(table->relocations, calls->first, calls->count * sizeof *calls->first);
        is_lazy = true;
        route->unbound = route->target;
        table->relocations[next - 1].r_offset = (uintptr_t)&route->target - module->record.bias;
    }
    return is_lazy;
}

/* Adds the routes of the other slots. Their callees are resolved at once, so that no code is
 * searched or patched for a call that is not recorded. */
static void add_pointer_routes(struct module *module, struct table *table)
{
    struct import import;

    for (size_t position = module->dynamic.calls.count;
         dynamic_next_import(&module->dynamic, &position, &import);) {
        struct route *route = &table->routes[table->calls + table->pointers];

        if (import.is_call || !is_routable(module, &import))
            continue;
        start_route(table, route, &import, 0);
        table->pointers += callee_resolve(route, route->target, false) != TREATMENT_NONE;
    }
}

static bool make_stubs_executable(struct table *table, int also)
{
    size_t bytes = table->bytes - (size_t)(table->stubs - (char *)table);

    return os_protect((uintptr_t)table->stubs, bytes, PROT_READ | PROT_EXEC | also) == 0;
}

static void redirect_slots(struct module *module, struct table *table, bool is_lazy)
{
    for (const struct route *route = table->routes; route < table->routes + table->calls; route++)
        imports_set(module, route->slot, (void *)route_stub(route));
    if (is_lazy) {
        void **entry = find_relocations_entry(module);
        uintptr_t shift = (uintptr_t)table->relocations - (uintptr_t)module->dynamic.calls.first;

        imports_set(module, entry, (void *)((uintptr_t)*entry + shift));
        remember_patched_word(table, entry);
    } else if (table->calls > 0) {
        remember_patched_word(table, table->routes[0].slot);
    }
}

static void warn_no_executable_memory(void)
{
    static INHERITED bool has_warned;

    if (!has_warned)
        message_say("library calls cannot be recorded: this process may not make code.", NULL);
    has_warned = true;
}

void libcalls_patch(struct module *module)
{
    struct table *table;
    const void *changed = NULL;
    bool is_lazy;

    drop_stale_tables(module);
    if (sites_prepare() != DWELL_PATCH_NONE) {
        warn_no_executable_memory();
        return;
    }
    if (imports_is_loader(module) || !(table = table_create(module)))
        return;
    is_lazy = add_call_routes(module, table);
    if (near_memory_is_within_reach(module, (uintptr_t)table, table->bytes))
        add_pointer_routes(module, table);
    __builtin___clear_cache(table->stubs, table->veneers);
    /* Veneers are added as the code is changed, and must work from then on. */
    if (table->pointers > 0 && make_stubs_executable(table, PROT_WRITE))
        changed = code_redirect_calls(module, &table->routes[table->calls], table->pointers,
                                      table->veneers);
    if (changed)
        remember_patched_word(table, changed);
    if (make_stubs_executable(table, 0))
        redirect_slots(module, table, is_lazy);
    else
        warn_no_executable_memory();
}
