/* The weighted call graph by which a linker can place functions. */
#pragma once

#include "analysis/choice.h"
#include "trace/walk.h"

struct weighted_edge {
    const struct function *caller, *callee;
    uint64_t calls;
};

/* A struct weighted_edge for each caller and callee that are both in `chosen`, the most calls
 * first. Calls made by any other function count as its caller's, as if it had been inlined.
 * `chosen` must not have been used yet, since each worker copies it. */
GArray *order_weighted_edges(struct trace *trace, const struct query *query, struct choice chosen);
