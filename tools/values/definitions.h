/* Finds the definition of a struct or class that one unit only declares. Units are indexed one at a
 * time, and only as far as a search needs. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

struct definitions *definitions_create(Dwarf *dwarf);
void definitions_destroy(struct definitions *definitions);

/* The name with its scopes, and without template arguments: "std::__cxx11::basic_string". */
const char *definitions_scoped_name(struct definitions *definitions, Dwarf_Die *type);
/* Replaces the declaration `type`. It fails if there is no definition, or if C units disagree. */
bool definitions_find(struct definitions *definitions, Dwarf_Die *type);
