/* What the imports of a module are bound to. Unless it says otherwise, a function here needs the
 * loader's lock. */
#pragma once

#include "modules/modules.h"

#define ENTER_HOOK "__cyg_profile_func_enter"
#define EXIT_HOOK "__cyg_profile_func_exit"

enum { SCOPE_MODULES_MAX = 256 };

/* Where the loader looks for the imports of a module. */
struct scope {
    struct module *module;
    /* The module and what it needs, breadth first. Empty if all of them were there at the start. */
    size_t count;
    struct module *locals[SCOPE_MODULES_MAX];
};

bool binding_is_instrumented(const struct module *module);
/* Needs no lock. */
bool binding_is_loader(const struct module *module);
/* Sees to the modules that are new, and to the one at `initialising`, which may have been loaded
 * again unnoticed. With 0, the new ones have been initialised already. */
void binding_patch_new_modules(uintptr_t initialising);

void binding_find_scope(struct module *module, struct scope *scope);
/* Offers `take` the modules in order, without the runtime, until it returns true. Needs no lock. */
bool binding_search_scope(const struct scope *scope,
                          bool (*take)(struct module *candidate, void *data), void *data);
/* Changes a slot of the module's GOT, even one that the loader has made read-only. Only from
 * within binding_patch_new_modules(). */
void binding_set_import(struct module *module, void **slot, void *target);
/* Sends a library's calls of `name` to `target`. Only at the start. */
void binding_redirect(const struct link_map *link, const char *name, void *target);
