/* Helpers for sorting functions, and for cutting a list down to its largest values. */
#pragma once

#include "common/base/compare.h"
#include "trace/function.h"

#include <math.h>

/* function_compare(), by id. */
static inline int compare_function_ids(struct trace *trace, uint32_t a, uint32_t b)
{
    return a == b ? 0 : function_compare(trace, trace_function(trace, a), trace_function(trace, b));
}

/* How many of `count` sorted values make `fraction` of them. */
static inline uint64_t percentile_rank(uint64_t count, double fraction)
{
    /* The last factor stops a rounding error from turning 0.9 * 100 into 91. */
    return (uint64_t)ceil(fraction * (double)count * (1 - 1e-14));
}

/* The lowest threshold that at most `wanted` of the values reach. `wanted` must be less than
 * `count`. */
int64_t least_limit_leaving(const int64_t *values, size_t count, size_t wanted);
