/* Boost.Fiber, Coroutine2, Asio, folly and others are built on Boost.Context. The runtime does not
 * export its functions, because many programs have a private copy under the same names. */
#include "interpose/fibers.h"

#include "arch/storage.h"
#include "modules/imports.h"
#include "record/hooks.h"

#include <string.h>

/* No version of Boost has more arguments or results than these. */
struct transfer {
    void *context, *data;
};
typedef struct transfer switch_function(void *first, void *second, void *third, void *fourth);

enum { JUMP, ON_TOP, FUNCTIONS };

/* Only one definition of each function can be wrapped at a time. Another takes its place once its
 * module is unloaded. */
static INHERITED struct definition {
    const char *name;
    const struct module *module;
    switch_function *function;
} wrapped[FUNCTIONS];

#define WRAP_SWITCH(name, which)                                                                   \
    static struct transfer name(void *first, void *second, void *third, void *fourth)              \
    {                                                                                              \
        uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();                                        \
        const void *thread = hooks_note_suspend(stack);                                            \
        struct transfer result = wrapped[which].function(first, second, third, fourth);            \
                                                                                                   \
        hooks_note_resume(stack, thread);                                                          \
        return result;                                                                             \
    }

WRAP_SWITCH(jump, JUMP)
WRAP_SWITCH(jump_on_top, ON_TOP)

static bool take_definition(struct module *candidate, void *data)
{
    struct definition *found = data;

    found->module = candidate;
    found->function = (switch_function *)dynamic_find_function(&candidate->dynamic, found->name);
    return found->function != NULL;
}

/* Returns whether the wrapper now calls what the module would. */
static bool wrap_definition(struct module *module, const struct import *import,
                            struct definition *current)
{
    const struct module *bound = modules_find((uintptr_t)*import->slot, UINT32_MAX);
    struct definition found = {.name = import->name};
    struct scope scope;

    imports_find_scope(module, &scope);
    /* A slot that is not bound yet points into its own module. */
    if (!imports_search_scope(&scope, take_definition, &found) ||
        (*import->slot != (void *)found.function && (bound != module || found.module == module)))
        return false;
    if (!current->module || !current->module->is_loaded)
        *current = found;
    return current->function == found.function;
}

void fibers_bind(struct module *module)
{
    static const char *const names[][FUNCTIONS] = {
        {"jump_fcontext", "ontop_fcontext"},
        {"_ZN5boost7context6detail13jump_fcontextEPvS2_",
         "_ZN5boost7context6detail14ontop_fcontextEPvS2_PFNS1_10transfer_tES3_E"}};
    struct import import;

    for (size_t position = 0; dynamic_next_import(&module->dynamic, &position, &import);) {
        const char *const *spelling = names[import.name[0] == '_'];

        for (size_t i = 0; i < FUNCTIONS; i++) {
            if (import.name[0] == spelling[i][0] && strcmp(import.name, spelling[i]) == 0 &&
                wrap_definition(module, &import, &wrapped[i]))
                imports_set(module, import.slot, (void *)(i == JUMP ? jump : jump_on_top));
        }
    }
}
