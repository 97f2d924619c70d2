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

/* Remembers the members of each scope that it has searched, for one Dwarf. */
struct scopes *scopes_create(void);
void scopes_destroy(struct scopes *scopes);

/* It needs debug_data_lock(). */
struct scoped_name scoped_name_find(struct scopes *scopes, Dwarf_Die *function);
