/* Writes the stubs of a module's functions, and the jumps to them.
 *
 * A stub counts the call, runs the instructions that the jump replaced, and jumps back. If its
 * thread is not counting that function, it goes to the trampoline first. Stubs and jumps are
 * written once, before any thread can be there. What happens to a call then depends on data alone.
 */
#pragma once

#include "patch/function.h"

/* Maps the functions and room for their stubs, and fills in each address. */
enum dwell_patch_reason stubs_map(struct patched_module *patched);
/* These two pass over the functions whose treatment is PATCH_NONE. */
enum dwell_patch_reason stubs_write(struct patched_module *patched);
enum dwell_patch_reason stubs_write_jumps(const struct patched_module *patched);
void stubs_unmap(struct patched_module *patched);
/* Whether the function begins as the plan says: it is not patched, and has no breakpoint. */
bool stubs_can_replace(const struct patched_module *patched, size_t index);
/* Finds where a thread at `address` would be without stubs. Returns 0 if that is not in a stub. */
uintptr_t stubs_original_address(const struct patched_module *patched, uintptr_t address,
                                 uint32_t *pushed_bytes);
