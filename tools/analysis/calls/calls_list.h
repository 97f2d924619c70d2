/* Streams every call of the functions that match a pattern. */
#pragma once

#include "trace/call_joiner.h"

/* Passes every call to `sink`: thread by thread, in the order in which they ended. */
void calls_list(struct trace *trace, const struct query *query, const char *pattern,
                whole_call_sink *sink, void *context);
