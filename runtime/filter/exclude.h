/* --exclude, --exclude-from and --module. */
#pragma once

#include "modules/modules.h"

/* Reads the patterns, while the process has one thread. Returns why it cannot, or NULL. */
const char *exclude_start(void);
/* For the drain, once for each module and process: works out what is excluded in the module, and
 * notes in the trace which patterns have matched. */
void exclude_prepare_module(struct module *module);
bool exclude_covers_module(const struct module *module);

/* Whether the drain has worked that out for the module at an address. Only the drain may do so. */
bool exclude_is_prepared(uintptr_t address);
void exclude_prepare_address(void *address);
/* It must be prepared. */
bool exclude_covers(uintptr_t address);
