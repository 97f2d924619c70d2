/* The call graph: which function called which, how often and for how long.
 *
 * An edge holds the callee's sums for the calls from one caller, so the edges into a function add
 * up to its row in a profile. As in a profile, total time counts only outermost calls. An edge
 * whose calls are all recursive therefore has calls and self time, but no total. The outermost
 * calls of a thread come from FUNCTION_ROOT. Counted calls are divided among edges by estimate: see
 * counted.h. */
#pragma once

#include "analysis/sums.h"
#include "trace/pair_map.h"

struct call_edge {
    uint32_t caller, callee; /* Function ids. */
    struct packed_sums packed;
};

/* In the order of the graph's edges. */
struct edge_list {
    struct call_edge **edges;
    guint count;
};

struct graph_function {
    uint32_t function;
    struct packed_sums packed;
    struct edge_list callers, callees;
};

/* Functions and edges are ordered by total wall time, then self time, calls and name. */
typedef struct call_graph {
    struct trace *trace;
    struct walk_summary summary;
    struct profile_sums all; /* Of the functions together; its total means nothing. */
    GArray *edges;           /* struct call_edge */
    GArray *functions;       /* struct graph_function, without the root */

    /* Private. */
    struct pair_map numbers;  /* From caller and callee to the edge's index plus 1. */
    struct counted *counted;  /* A caller is its function. */
    uint32_t *places;         /* From a function id to its index in `functions`. */
    struct call_edge **lists; /* The room of every edge_list. */
} CallGraph;

/* `run` may be NULL for all runs. */
struct call_graph *call_graph_create(struct trace *trace, const struct run *run,
                                     const struct query *query);
void call_graph_destroy(struct call_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, call_graph_destroy)

/* The index in `functions` of either end of an edge, other than the root. */
static inline uint32_t call_graph_place(const struct call_graph *graph, uint32_t function)
{
    return graph->places[function];
}

/* To build a graph in a walk shared with other analyses: make one, add to the sums of its edges,
 * and finish it. */
struct call_graph *call_graph_new(struct trace *trace);
void call_graph_finish(struct call_graph *graph, struct walk_summary summary);
/* For the visitor's counted() and batch_timed(). */
void call_graph_add_batch(struct call_graph *graph, const struct walk *walk,
                          const struct batch *batch);
void call_graph_add_spot_check(struct call_graph *graph, const struct walk *walk,
                               const struct batch *batch, const struct call *check);
/* Destroys `part`. */
void call_graph_merge(struct call_graph *graph, struct call_graph *part);
uint32_t call_graph_add_edge(struct call_graph *graph, uint32_t caller, uint32_t callee);

WALK_INLINE struct call_edge *call_graph_edge(struct call_graph *graph, uint32_t caller,
                                              uint32_t callee)
{
    uint64_t *number = pair_map_at(&graph->numbers, caller, callee);

    if (G_UNLIKELY(*number == 0))
        *number = call_graph_add_edge(graph, caller, callee);
    return &g_array_index(graph->edges, struct call_edge, *number - 1);
}
