/* Short names without a demangler. The runtime has none, and the C++ ABI's refuses symbols of more
 * than 1,024 bytes, which templates often pass. */
#pragma once

#include "dwell/text.h"

/* Adds a symbol's scopes and name, such as "ns::list::add". Where it cannot go on, as at the class
 * that a conversion operator returns, the name stops short, and still has its outer scopes. */
void dwell_add_outline(struct text *name, const char *symbol);
