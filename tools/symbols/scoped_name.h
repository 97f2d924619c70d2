/* Names a function by its debug data, since an inlined one may have no symbol. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

struct scoped_name {
    /* The linkage name, newly allocated. GCC gives none to a C++ function that is local to its
     * unit, which then gets a short name: "ns::list::add". */
    char *symbol;
    bool is_vague;   /* That lacks template arguments, or has a scope without a name. */
    Dwarf_Die scope; /* The innermost that the short name has. Otherwise the function itself. */
};

/* It needs debug_data_lock(). */
struct scoped_name scoped_name_find(Dwarf_Die *function);
