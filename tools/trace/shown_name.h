/* Finds a function by its name as a table or the page shows it: cut short with "...", or followed
 * by what tells it from its namesakes, as in "f #3fa9c", "f (a.c)" and "f [Node]". */
#pragma once

#include "trace/function.h"

/* `name` with the function's tag. */
char *shown_name_with_tag(const struct function *function, const char *name);
/* False for a name that is neither cut nor followed by anything. */
bool shown_name_matches(struct trace *trace, const struct function *function, const char *shown);
/* The length of `shown` without what follows the name. */
size_t shown_name_length(const char *shown);
