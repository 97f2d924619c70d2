/* The names by which a linker knows the traced functions.
 *
 * The build to be linked is seldom the traced build. Given a binary of that build, a function maps
 * to each piece of code there that has its name, with or without a suffix such as ".constprop.0". A
 * function with no such code was inlined or removed. Parts that the compiler split off as cold are
 * ignored. Without a binary, a function maps to its own symbols. */
#pragma once

#include "trace/function.h"

/* One piece of code. Its section is named after one of its symbols, but not always the first. */
struct link_target {
    GPtrArray *symbols;
    bool has_cold_part; /* Known only from a binary. */
};

typedef struct link_names LinkNames;

/* `binary` may be NULL. */
struct link_names *link_names_create(struct trace *trace, const char *binary, GError **error);
void link_names_destroy(struct link_names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkNames, link_names_destroy)

/* An array of the function's struct link_target, valid as long as `names`. Thread-safe. */
const GPtrArray *link_names_find(struct link_names *names, const struct function *function);
