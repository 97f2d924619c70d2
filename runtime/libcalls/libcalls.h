/* --libcalls: records the calls that modules make through their PLT and GOT.
 *
 * Each import of a module gets a route (route.h), and its calls are sent to the route's stub. The
 * loader still decides where they go from there. An event's address is not that of the code, which
 * several names may share. It is the address of the function's entry in the .dynsym of the module
 * that defines it, so a reader finds the very name that was imported. */
#pragma once

#include "modules/modules.h"

/* Sends the module's imports through routes. Needs the loader's lock. */
void libcalls_patch(struct module *module);
/* False if the module was never patched, or was unloaded and loaded again. Needs the loader's lock.
 */
bool libcalls_is_patched(const struct module *module);

/* Calls an empty function through the trampoline, so that the trampoline can be timed. */
void libcalls_call_empty_function(void);
