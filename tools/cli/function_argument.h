/* The FUNCTION that a command is asked about. */
#pragma once

#include "trace/query.h"

/* For when a walk met no call of it: sets `error` to say why, with names that may have been meant,
 * and returns the exit status. */
int function_argument_fail(struct trace *trace, const char *pattern, GError **error);
