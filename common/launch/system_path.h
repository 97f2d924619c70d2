/* Which modules are the system's, and so are patched only on request. */
#pragma once

#include <stdbool.h>

bool dwell_belongs_to_system(const char *path);
