/* Binds the imports of new modules to the runtime, where the loader has not. Needs the loader's
 * lock. */
#pragma once

#include <stdint.h>

/* Patches every new module. `initialising` is an address in the library whose constructors are
 * about to run, which is patched even if it seems known: it may have been unloaded and loaded
 * again. Pass 0 if the constructors of the new modules have already run. */
void binding_patch_new_modules(uintptr_t initialising);
