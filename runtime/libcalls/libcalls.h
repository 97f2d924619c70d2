/* --libcalls: calls through the dynamic symbol tables.
 *
 * Each import of a module gets a route (route.h), and its calls are sent to the route's stub. The
 * loader still decides where they go from there. An event's address is that of the function's entry
 * in the .dynsym of the module that defines it, so it has the name that was imported. */
#pragma once

#include "modules/modules.h"

/* These two need the loader's lock. The first routes the module's imports. */
void libcalls_patch(struct module *module);
/* False if the module has been loaded anew since. */
bool libcalls_is_patched(const struct module *module);

/* Calls an empty function through the trampoline, to time it. */
void libcalls_call_empty_function(void);
