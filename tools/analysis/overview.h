/* Everything that the page shows of a trace, from a single walk. */
#pragma once

#include "analysis/calls/durations.h"
#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree.h"
#include "analysis/sequence/timeline.h"

enum { FLAME_FRAMES_MAX = 30000, FLAME_DEPTH_MAX = 400, DETAILED_FUNCTIONS_MAX = 10000 };

typedef struct overview {
    struct call_graph *graph;
    /* For flame graphs, without the paths too small to draw. A node is as wide as its `branch`, and
     * its `total` and `outermost` mean nothing. In a trace without times, wall time holds calls. */
    struct call_tree *tree, *inverted;
    uint32_t omitted_paths; /* Of `tree`. */
    /* By wall time. Only the first DETAILED_FUNCTIONS_MAX of the graph keep their slowest calls. */
    struct durations *durations;
    struct timeline *timeline;
} Overview;

struct overview *overview_create(struct trace *trace, const struct query *query);
void overview_destroy(struct overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_destroy)
