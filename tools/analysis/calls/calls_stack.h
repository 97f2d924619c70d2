/* Finds the callers of one call, by walking again over the moment when it began. */
#pragma once

#include "trace/whole_call.h"

/* The ids of the shown functions that were open when `call` began, outermost first. It reads only
 * the block that holds that moment. */
GArray *calls_find_stack(struct trace *trace, const struct query *query,
                         const struct whole_call *call);
