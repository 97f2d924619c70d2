/* Where a module's separate debug file may be. The runtime and the tools search the same paths. */
#pragma once

#include <stdbool.h>

/* Passes each candidate to `try_path` until that returns true, and returns whether it did.
 * `build_id` is in hex, `link` is the name in .gnu_debuglink, and either may be NULL. The last
 * candidate can be the module itself. */
bool debug_paths_search(const char *build_id, const char *module_path, const char *link,
                        bool (*try_path)(const char *path, void *data), void *data);
