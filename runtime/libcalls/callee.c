#include "libcalls/callee.h"

#include "arch/code.h"
#include "common/base/pattern.h"
#include "common/names/short_name.h"
#include "libcalls/code.h"
#include "modules/dynamic.h"
#include "modules/imports.h"
#include "modules/modules.h"
#include "patch/patched_modules.h"
#include "plan/known_names.h"
#include "process/settings.h"
#include "session/session.h"
#include "store/loss.h"
#include "store/store.h"

bool callee_may_be_routed(const char *name)
{
    return *name && !name_is_hook_or_start(name);
}

struct definition {
    const char *name, *version;
    const struct module *module;
    const ElfW(Sym) * symbol;
};

static bool take_definition(struct module *candidate, void *data)
{
    struct definition *found = data;

    found->module = candidate;
    found->symbol =
        dynamic_find(&candidate->dynamic, found->name, dynamic_has_version, found->version);
    return found->symbol != NULL;
}

/* In a program that is not position-independent, the PLT entry serves as the function's address.
 * A call to that address is recorded by the program's own route, so it must not be recorded twice.
 */
static bool is_entry_of_program(const struct module *module, const void *target)
{
    struct import import;

    for (size_t position = 0; module->record.flags & DWELL_MODULE_MAIN &&
                              dynamic_next_import(&module->dynamic, &position, &import);) {
        const ElfW(Sym) *symbol = &module->dynamic.symbols[import.symbol];

        if (symbol->st_shndx == SHN_UNDEF &&
            module->record.bias + symbol->st_value == (uintptr_t)target)
            return true;
    }
    return false;
}

/* The defining module is usually the one that holds `target`. It is searched for as the loader
 * would if the import is not bound yet, is bound to one of our wrappers, or if an ifunc chose code
 * in another module. */
static bool find_definition(const struct route *route, const void *target, struct definition *found)
{
    struct module *owner =
        target == route->unbound ? NULL : modules_find((uintptr_t)target, UINT32_MAX);

    if (owner && owner->is_loaded && !module_is_runtime(owner) && *owner->path == '/') {
        if (take_definition(owner, found))
            return true;
        if (is_entry_of_program(owner, target))
            return false;
    }
    return imports_search_scope(route->scope, take_definition, found);
}

struct match {
    const char *pattern;
    size_t length;
};

static void write_match(void *data)
{
    const struct match *match = data;

    loss_stop_on_error(store_append(DWELL_RECORD_MATCHED, match->pattern, match->length, ""));
}

/* Writes the pattern to the trace, so that `record` can name those that matched nothing. Each of
 * the first 64 patterns is written once, and later ones at every match. */
static void note_match(struct match match, size_t number)
{
    static INHERITED _Atomic uint64_t noted;
    uint64_t bit = number < 64 ? UINT64_C(1) << number : 0;

    if (!(atomic_fetch_or(&noted, bit) & bit))
        session_run_on_drain(write_match, &match);
}

struct naming {
    const char *symbol;
    struct text *short_name;
};

static void add_short_name(void *data)
{
    const struct naming *naming = data;

    dwell_add_short_name(naming->short_name, naming->symbol);
}

static bool is_chosen(const struct definition *found, bool is_being_called)
{
    const char *list = settings.values[DWELL_SETTING_LIBCALLS_ONLY];
    struct match match;
    bool has_matched = false;

    if (!list || !*list)
        return true;
    TEXT(short_name, DWELL_SHORT_NAME_BYTES);
    const char *const names[] = {found->name, short_name.start,
                                 text_file_name(found->module->path)};
    struct naming naming = {found->name, &short_name};

    /* A call may come from a stack that is too small for the demangler. */
    if (!is_being_called || !dwell_is_cxx_symbol(found->name) ||
        !session_run_on_drain(add_short_name, &naming))
        add_short_name(&naming);
    for (size_t number = 0;
         (match.pattern = text_next_item(&list, DWELL_LIST_SEPARATORS, &match.length)); number++) {
        size_t tried = 0;

        while (tried < COUNT_OF(names) &&
               !pattern_bytes_match(match.pattern, match.length, names[tried]))
            tried++;
        has_matched |= tried < COUNT_OF(names);
        if (tried < COUNT_OF(names) && is_being_called)
            note_match(match, number);
    }
    return has_matched;
}

static bool records_itself(const struct definition *found)
{
    return found->module->record.flags & DWELL_MODULE_INSTRUMENTED &&
           (ELF64_ST_TYPE(found->symbol->st_info) == STT_GNU_IFUNC ||
            code_is_instrumented(found->module,
                                 found->module->record.bias + found->symbol->st_value,
                                 found->symbol->st_size));
}

uintptr_t callee_resolve(const struct route *route, const void *target, bool is_being_called)
{
    const struct dynamic *importer = &route->scope->module->dynamic;
    struct definition found = {.name = importer->strings + importer->symbols[route->symbol].st_name,
                               .version = dynamic_version(importer, route->symbol)};

    if (!find_definition(route, target, &found) || imports_is_loader(found.module) ||
        ELF64_ST_TYPE(found.symbol->st_info) == STT_OBJECT ||
        !arch_keeps_convention(found.symbol) || !is_chosen(&found, is_being_called) ||
        records_itself(&found) ||
        patched_modules_cover(found.module->record.bias + found.symbol->st_value))
        return TREATMENT_NONE;
    return (uintptr_t)found.symbol |
           (name_needs_return_address(found.name) ? TREATMENT_COUNTED : TREATMENT_TIMED);
}
