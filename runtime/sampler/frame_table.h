/* Finds the FDE of an address in a loaded module, through the table in its .eh_frame_hdr. */
#pragma once

#include "plan/cfi.h"

#include <dlfcn.h>

bool frame_table_find(const struct dl_find_object *object, uintptr_t address,
                      struct cfi_entry *entry);
