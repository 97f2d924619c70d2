/* Memory for stubs, which a module's code must reach with a relative jump. */
#pragma once

#include "modules/modules.h"

bool near_memory_is_within_reach(const struct module *module, uintptr_t start, size_t bytes);
/* If nothing is free within reach, the result is out of reach. */
void *near_memory_map(const struct module *module, size_t bytes);
