/* Finds the modules that a module's imports resolve to, and redirects imports by writing to its
 * GOT. Each function needs the loader's lock, unless it says otherwise. */
#pragma once

#include "modules/modules.h"

enum { SCOPE_MODULES_MAX = 256 };

/* Where the loader looks for the imports of a module. */
struct scope {
    struct module *module;
    /* The module and its dependencies, breadth first, without those that were loaded at the
     * start. */
    size_t count;
    struct module *locals[SCOPE_MODULES_MAX];
};

/* Needs no lock. */
bool imports_is_loader(const struct module *module);
/* The loaded module that a DT_NEEDED entry of `user` names, or NULL. */
struct module *imports_find_needed(const struct module *user, const char *name);

void imports_find_scope(struct module *module, struct scope *scope);
/* Passes the modules to `take` in lookup order, until it returns true. Leaves out the runtime.
 * Needs no lock. */
bool imports_search_scope(const struct scope *scope,
                          bool (*take)(struct module *candidate, void *data), void *data);
/* Changes a slot of the module's GOT, even one that the loader has made read-only. Call
 * imports_protect_again() when done with the module. */
void imports_set(struct module *module, void **slot, void *target);
void imports_protect_again(void);
/* Sends a library's calls of `name` to `target`. Call it only while the runtime starts. */
void imports_redirect(const struct link_map *link, const char *name, void *target);
