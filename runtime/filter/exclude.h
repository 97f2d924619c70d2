/* Decides which functions --exclude, --exclude-from and --module leave out of the trace. */
#pragma once

#include "modules/modules.h"

/* Reads the patterns, while the process has one thread. Returns NULL, or the reason for a
 * failure. */
const char *exclude_start(void);
/* Works out which of the module's functions are excluded, and notes in the trace which patterns
 * have matched. The drain calls it once for each module in each process. */
void exclude_prepare_module(struct module *module);
bool exclude_covers_module(const struct module *module);

/* Whether the exclusions of the module at an address are worked out. If not, the drain must run
 * exclude_prepare_address(), because that opens the module's file. */
bool exclude_is_prepared(uintptr_t address);
void exclude_prepare_address(void *address);
/* Whether the function at a prepared address is excluded. */
bool exclude_covers(uintptr_t address);
