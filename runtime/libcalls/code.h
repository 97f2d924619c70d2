/* Searches a module's machine code for calls through its GOT. */
#pragma once

#include "libcalls/route.h"

/* Whether the function at `address` calls the compiler's entry hook. */
bool code_is_instrumented(const struct module *module, uintptr_t address, size_t bytes);
/* Sends the calls through the slots of these routes to their stubs. Returns an instruction that it
 * changed, or NULL. */
const void *code_redirect_calls(const struct module *module, const struct route *routes,
                                size_t count, char *veneers);
