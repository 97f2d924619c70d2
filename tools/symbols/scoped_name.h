/* Names a function by its debug data, since an inlined one may have no symbol. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Returns the linkage name, newly allocated. GCC gives none to a C++ function that is local to its
 * unit, which then gets a short name: "ns::list::add". `is_vague` says whether that lacks template
 * arguments or has a scope without a name. It needs debug_data_lock(). */
char *scoped_name_find(Dwarf_Die *function, bool *is_vague);
