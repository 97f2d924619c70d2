/* The names that a mistyped function may have been meant for. */
#pragma once

#include "trace/query.h"

/* The end of a sentence, "; did you mean 'parse'?", or an empty string. It has the nearest names
 * among the functions that a walk has met. */
char *suggest_functions(struct trace *trace, const char *pattern);
