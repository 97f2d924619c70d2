/* What may have been meant by the name of a function that was not found. */
#pragma once

#include "trace/query.h"

/* The end of a sentence, "; did you mean 'parse'?", or an empty string. It has the nearest names
 * among the functions that a walk has met. */
char *suggest_functions(struct trace *trace, const char *pattern);
/* A sentence that says so if `query` finds the function only with inlined ones. Otherwise NULL. */
char *suggest_inlined(struct trace *trace, const struct query *query, const char *pattern);
