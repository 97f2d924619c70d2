/* --libcalls: calls through the dynamic symbol tables. */
#pragma once

#include "modules/modules.h"

/* Routes the module's imports through the trampoline. May be called again for the same module. */
void libcalls_patch(struct module *module);
/* Calls an empty function through the trampoline, to time it. */
void libcalls_call_empty_function(void);
