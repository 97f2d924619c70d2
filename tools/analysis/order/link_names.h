/* The names by which a linker knows the traced functions.
 *
 * The build to be linked is seldom the traced one. Given a binary of it, a function stands for
 * each piece of code there that bears its name, with or without a suffix such as ".constprop.0".
 * One that has none was inlined or removed. Parts that the compiler split off as cold never count.
 * Without such a binary, a function stands for itself. */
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

/* The function's struct link_target, which live as long as `names`. Thread-safe. */
const GPtrArray *link_names_find(struct link_names *names, const struct function *function);
