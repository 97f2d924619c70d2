/* Patches the functions of modules that were built without hooks. docs/patching.md has an outline.
 */
#pragma once

#include "modules/modules.h"

/* Patches the module if it is to be, and leaves the result in it for the drain to write. Call it
 * again if the module may have been unloaded and loaded again. `has_run` says that constructors may
 * have called into it. Needs the loader's lock. */
void patch_module(struct module *module, bool has_run);
