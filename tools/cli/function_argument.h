/* The error for a FUNCTION argument that matches no call. */
#pragma once

#include "trace/query.h"

/* Sets `error` to say why no call of `pattern` was found, or to suggest similar names. Returns
 * the exit status. */
int function_argument_fail(struct trace *trace, const struct query *query, const char *pattern,
                           GError **error);
