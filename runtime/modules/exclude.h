/* --exclude, --exclude-from and --module. */
#pragma once

#include "modules/modules.h"

/* Reads the patterns, while the process has one thread. Returns why it cannot, or NULL. */
const char *exclude_start(void);
/* For the drain, once for each module and process: works out what is excluded in the module, and
 * notes in the trace which patterns have matched. */
void exclude_prepare_module(struct module *module);
/* For the drain, so that exclude_covers() has no need to call it. */
void exclude_prepare_address(uintptr_t address);
bool exclude_covers_module(const struct module *module);
/* For the hooks, at any time, with no lock held. It may start the drain. */
bool exclude_covers(uintptr_t address);
