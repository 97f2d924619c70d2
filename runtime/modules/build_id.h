/* Reads a module's GNU build-id from its ELF notes, in memory or in a file. */
#pragma once

#include "common/base/text.h"

/* Adds the build-id to `key` in hex. Adds nothing if these notes have none. */
void build_id_add_hex(struct text *key, const void *notes, size_t bytes, size_t alignment);
