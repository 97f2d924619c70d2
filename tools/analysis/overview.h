/* Everything that the HTML page shows of a trace. It is collected in one walk, or in two if the
 * trace has samples or very many functions. */
#pragma once

#include "analysis/calls/durations.h"
#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree.h"
#include "analysis/sequence/timeline.h"

enum { FLAME_FRAMES_MAX = 30000, FLAME_DEPTH_MAX = 400, DETAILED_FUNCTIONS_MAX = 10000 };

typedef struct overview {
    struct call_graph *graph;
    /* For flame graphs, without the paths too small to draw. A node's width is its `total`. If
     * the trace has no times, the wall time fields hold call counts. */
    struct call_tree *tree, *inverted;
    uint32_t omitted_paths; /* Of `tree`. */
    /* By wall time. Ask only for the first DETAILED_FUNCTIONS_MAX functions of the graph. */
    struct durations *durations;
    struct timeline *timeline;
} Overview;

struct overview *overview_create(struct trace *trace, const struct query *query);
void overview_destroy(struct overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_destroy)
