/* For sorting. */
#pragma once

#include "common/base/compare.h"
#include "trace/function.h"

/* function_compare(), by id. */
static inline int compare_function_ids(struct trace *trace, uint32_t a, uint32_t b)
{
    return a == b ? 0 : function_compare(trace, trace_function(trace, a), trace_function(trace, b));
}

/* The least limit that at most `kept` of the values reach, where `kept` is less than `count`.
 * Reorders them. */
int64_t least_limit_keeping(int64_t *values, size_t count, size_t kept);
