/* What the imports of a module are bound to. All of it needs the loader's lock. */
#pragma once

#include "modules/modules.h"

bool binding_is_instrumented(const struct module *module);
/* Sees to the modules that are new, and to the one at `initialising`, which may have been loaded
 * again unnoticed. */
void binding_patch_new_modules(uintptr_t initialising);

/* Offers `take` the modules in which the loader would look for the imports of `module`, in order
 * and without the runtime, until it returns true. */
bool binding_search_scope(struct module *module, bool (*take)(struct module *candidate, void *data),
                          void *data);
/* Changes a slot of the module's GOT, even one that the loader has made read-only. Only from
 * within binding_patch_new_modules(). */
void binding_set_import(struct module *module, void **slot, void *target);
