/* The list of modules that have stubs. Changing it needs the loader's lock. */
#pragma once

#include "patch/function.h"

/* Finds the stubs that this build had when it was last loaded at this address. */
struct patched_module *patched_modules_find_reusable(const struct module *module);
/* Frees the stubs of unloaded modules, and returns an entry for this one, or NULL. */
struct patched_module *patched_modules_take_empty(struct module *module);
/* Whether a patched function begins at this address. */
bool patched_modules_cover(uintptr_t address);
/* Whether a call that has been moved into a stub returns less than `bytes` before the address. */
bool patched_modules_follow_moved_call(uintptr_t address, size_t bytes);
/* Finds where a thread at `address` would be without stubs, and how much higher its stack pointer.
 * Returns 0 if that is not in a stub. Needs no lock. */
uintptr_t patched_modules_original_address(uintptr_t address, uint32_t *pushed_bytes);
