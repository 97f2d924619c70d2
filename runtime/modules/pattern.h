/* Globs with * and ?, as the tools have them, and the names that they are tried on. */
#pragma once

#include "os/text.h"

bool pattern_matches(const char *pattern, size_t length, const char *name);

/* Adds a symbol's short name as the tools show it, such as "ns::list::add". The runtime has no
 * demangler, so this reads only the name's outline. Where it cannot go on, as at the class that a
 * conversion operator returns, the name stops short, and still has its outer scopes. */
void pattern_add_short_name(struct text *name, const char *symbol);
