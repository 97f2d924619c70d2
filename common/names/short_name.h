/* The name that reports show for a symbol, and that patterns are tried on. */
#pragma once

#include "common/base/text.h"

enum { DWELL_SHORT_NAME_BYTES = 2048 };

bool dwell_is_cxx_symbol(const char *symbol);
/* Adds the scopes and the name, such as "ns::list::add". It allocates nothing. A C++ symbol takes
 * about 12 KB of stack, and at most 160 KB. */
void dwell_add_short_name(struct text *name, const char *symbol);
/* The length without what compilers append, such as ".isra.0", ".lto_priv.1" or ".llvm.123". */
size_t dwell_length_without_suffix(const char *symbol);
