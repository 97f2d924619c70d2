/* --locks: sends each module's calls of glibc's lock functions to the wrappers, by writing to its
 * GOT. So without the option, nothing stands between the program and its locks. */
#pragma once

#include "modules/modules.h"

/* Once, at the start. Returns false, and says why, if locks cannot be recorded. */
bool rebind_start(void);
/* Needs the loader's lock. Call it before libcalls_patch(), whose routes then lead to the wrappers.
 */
void rebind_locks(struct module *module);
