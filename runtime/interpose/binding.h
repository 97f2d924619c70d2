/* Binds the imports of new modules to the runtime, where the loader has not. Needs its lock. */
#pragma once

#include <stdint.h>

/* Sees to the modules that are new, and to the one at `initialising`, which may have been loaded
 * again unnoticed. With 0, the new ones have been initialised already. */
void binding_patch_new_modules(uintptr_t initialising);
