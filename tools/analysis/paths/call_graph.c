#include "analysis/paths/call_graph.h"

#include "analysis/compare.h"
#include "trace/site_routes.h"

#include <math.h>

struct call_graph *call_graph_new(struct trace *trace)
{
    struct call_graph *graph = g_new0(struct call_graph, 1);

    graph->trace = trace;
    graph->edges = g_array_new(false, false, sizeof(struct call_edge));
    graph->functions = g_array_new(false, false, sizeof(struct graph_function));
    pair_map_init(&graph->numbers);
    graph->counted = counted_create();
    return graph;
}

void call_graph_destroy(struct call_graph *graph)
{
    for (guint i = 0; i < graph->functions->len; i++)
        packed_sums_clear(&g_array_index(graph->functions, struct graph_function, i).packed);
    for (guint i = 0; i < graph->edges->len; i++)
        packed_sums_clear(&g_array_index(graph->edges, struct call_edge, i).packed);
    g_free(graph->lists);
    g_array_unref(graph->functions);
    g_array_unref(graph->edges);
    pair_map_deinit(&graph->numbers);
    counted_destroy(graph->counted);
    g_free(graph->places);
    g_free(graph);
}

uint32_t call_graph_add_edge(struct call_graph *graph, uint32_t caller, uint32_t callee)
{
    struct call_edge edge = {.caller = caller, .callee = callee};

    return g_array_append_val(graph->edges, edge)->len;
}

struct rank {
    int64_t total_ns, self_ns;
    uint64_t calls;
};

/* Sorting is too frequent for packed_sums_get(). */
static struct rank rank_of(const struct packed_sums *packed)
{
    static const struct profile_sums none;
    const struct profile_sums *rest = packed->rest ? packed->rest : &none;

    return (struct rank){packed->total.wall_ns + rest->total.wall_ns - rest->idle_total_ns,
                         packed->self.wall_ns + rest->self.wall_ns, packed->calls + rest->calls};
}

static int compare_sums(const struct packed_sums *a, const struct packed_sums *b)
{
    struct rank left = rank_of(a), right = rank_of(b);

    if (left.total_ns != right.total_ns)
        return COMPARE(right.total_ns, left.total_ns);
    if (left.self_ns != right.self_ns)
        return COMPARE(right.self_ns, left.self_ns);
    return COMPARE(right.calls, left.calls);
}

static int compare_edges(const void *a, const void *b, void *trace)
{
    const struct call_edge *left = a, *right = b;
    int order = compare_sums(&left->packed, &right->packed);

    if (order == 0)
        order = compare_function_ids(trace, left->caller, right->caller);
    return order != 0 ? order : compare_function_ids(trace, left->callee, right->callee);
}

static int compare_functions(const void *a, const void *b, void *trace)
{
    const struct graph_function *left = a, *right = b;
    int order = compare_sums(&left->packed, &right->packed);

    return order != 0 ? order : compare_function_ids(trace, left->function, right->function);
}

/* Until the functions are sorted, `places` holds each index plus 1. */
static struct graph_function *find_function(struct call_graph *graph, uint32_t id)
{
    if (graph->places[id] == 0) {
        struct graph_function function = {.function = id};

        graph->places[id] = g_array_append_val(graph->functions, function)->len;
    }
    return &g_array_index(graph->functions, struct graph_function, graph->places[id] - 1);
}

static struct counted_room find_room(const void *rooms, uint32_t function)
{
    return ((const struct counted_room *)rooms)[function];
}

/* Divides the counted time that each function holds among the edges into it, by their self time. */
static void hold_shares(struct call_graph *graph, const struct counted_room *rooms,
                        const struct counted_sums *held)
{
    for (guint i = 0; i < graph->edges->len; i++) {
        struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);
        const struct counted_sums *all = &held[edge->callee];

        if (!all->has_callees)
            continue;

        struct profile_sums *sums = packed_sums_widen(&edge->packed);
        double part = (double)sums->self.wall_ns / (double)MAX(rooms[edge->callee].self.wall_ns, 1);

        profile_sums_hold_share(
            sums,
            &(struct counted_share){.own_ns = llround(part * (double)all->held_ns),
                                    .is_held = true,
                                    .own_most_ns = llround(part * (double)all->held_most_ns)});
    }
}

static void add_counted(struct call_graph *graph)
{
    uint32_t count = trace_function_count(graph->trace);
    g_autofree struct counted_room *rooms = g_new0(struct counted_room, count);
    g_autofree struct counted_sums *held = g_new0(struct counted_sums, count);

    for (guint i = 0; i < graph->edges->len; i++) {
        const struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);
        struct profile_sums sums = packed_sums_get(&edge->packed);

        counted_add_timed(graph->counted, edge->caller, edge->callee, sums.calls, sums.total);
        duration_add(&rooms[edge->callee].self, sums.self);
        duration_add(&rooms[edge->callee].total, sums.total);
    }

    g_autoptr(GArray) shares = counted_divide(graph->counted, &graph->summary, find_room, rooms);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);

        if (share->calls > 0)
            profile_sums_add_share(
                packed_sums_widen(&call_graph_edge(graph, share->caller, share->group)->packed),
                share);
        counted_sums_add_held(&held[share->caller], share, rooms[share->caller].self);
    }
    hold_shares(graph, rooms, held);
}

static void doubt_calls(struct packed_sums *packed)
{
    packed_sums_widen(packed)->has_inexact_calls = true;
}

/* Only sums with a rest can have counted calls or samples. */
static void doubt_unsampled(struct packed_sums *packed, const struct walk_summary *summary)
{
    if (packed->rest)
        profile_sums_doubt_unsampled(packed_sums_widen(packed), summary);
}

/* Also counts the edges of each function, for list_edges(). */
static void add_to_functions(struct call_graph *graph, struct call_edge *edge)
{
    struct graph_function *callee = find_function(graph, edge->callee);
    struct profile_sums sums = packed_sums_get(&edge->packed);
    bool is_inexact = walk_count_is_inexact(&graph->summary, edge->callee);

    packed_sums_add(&callee->packed, &edge->packed);
    profile_sums_add(&graph->all, &sums);
    if (is_inexact || sums.has_inexact_calls)
        packed_sums_widen(&callee->packed)->has_inexact_calls = is_inexact;
    if (is_inexact)
        doubt_calls(&edge->packed);
    doubt_unsampled(&edge->packed, &graph->summary);
    callee->callers.count++;
    if (edge->caller != FUNCTION_ROOT) {
        struct graph_function *caller = find_function(graph, edge->caller);

        caller->packed.calls_made += sums.calls - sums.counted.calls;
        caller->callees.count++;
    }
}

static void list_edges(struct call_graph *graph)
{
    struct graph_function *functions = (void *)graph->functions->data;
    struct call_edge **end = graph->lists =
        g_new(struct call_edge *, 2 * (size_t)graph->edges->len);

    /* Each list is filled from its end. */
    for (guint i = 0; i < graph->functions->len; i++) {
        functions[i].callers.edges = end += functions[i].callers.count;
        functions[i].callees.edges = end += functions[i].callees.count;
    }
    for (guint i = graph->edges->len; i-- > 0;) {
        struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);

        *--find_function(graph, edge->callee)->callers.edges = edge;
        if (edge->caller != FUNCTION_ROOT)
            *--find_function(graph, edge->caller)->callees.edges = edge;
    }
}

/* A caller that got no share may still have made some of the counted calls. */
static void doubt_callers(const struct graph_function *callee)
{
    const struct profile_sums *rest = callee->packed.rest;

    for (guint i = 0; rest && rest->counted.calls > 0 && i < callee->callers.count; i++)
        doubt_calls(&callee->callers.edges[i]->packed);
}

static void doubt_callees(const struct graph_function *caller, const struct walk_summary *summary)
{
    const struct profile_sums *rest = caller->packed.rest;

    if (!rest || !counted_blurs_callees(&rest->counted, summary))
        return;
    for (guint i = 0; i < caller->callees.count; i++)
        doubt_calls(&caller->callees.edges[i]->packed);
}

void call_graph_finish(struct call_graph *graph, struct walk_summary summary)
{
    graph->summary = summary;
    if (!counted_is_empty(graph->counted))
        add_counted(graph);
    pair_map_deinit(&graph->numbers);
    g_array_sort_with_data(graph->edges, compare_edges, graph->trace);
    graph->places = g_new0(uint32_t, trace_function_count(graph->trace));
    for (guint i = 0; i < graph->edges->len; i++)
        add_to_functions(graph, &g_array_index(graph->edges, struct call_edge, i));
    list_edges(graph);
    g_array_sort_with_data(graph->functions, compare_functions, graph->trace);
    for (guint i = 0; i < graph->functions->len; i++) {
        struct graph_function *function =
            &g_array_index(graph->functions, struct graph_function, i);

        graph->places[function->function] = i;
        doubt_callers(function);
        doubt_callees(function, &summary);
        doubt_unsampled(&function->packed, &summary);
    }
}

void call_graph_add_batch(struct call_graph *graph, const struct walk *walk,
                          const struct batch *batch)
{
    counted_add_batch(graph->counted, counted_caller(walk->top)->function, walk, batch);
}

void call_graph_add_spot_check(struct call_graph *graph, const struct walk *walk,
                               const struct batch *batch, const struct call *check)
{
    counted_add_spot_check(graph->counted, counted_caller(check - 1)->function, walk, batch, check);
}

void call_graph_merge(struct call_graph *graph, struct call_graph *part)
{
    for (guint i = 0; i < part->edges->len; i++) {
        const struct call_edge *edge = &g_array_index(part->edges, struct call_edge, i);

        packed_sums_add(&call_graph_edge(graph, edge->caller, edge->callee)->packed, &edge->packed);
    }
    counted_merge(graph->counted, part->counted, NULL);
    call_graph_destroy(part);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct call_edge *edge =
        call_graph_edge(walk->state, call_caller(walk, call)->function, call->function);

    packed_sums_count(&edge->packed, walk, call);
    /* A site tells the caller, however uncertain the callers above that are. */
    if (G_UNLIKELY(call->flags & CALL_ROUTED) && !site_routes_key(walk->trace, call->site))
        doubt_calls(&edge->packed);
}

WALK_DEFINE_LOOP(graph_loop, walk_ignore, on_leave)

static void *create_part(void *result)
{
    const struct call_graph *graph = result;

    return call_graph_new(graph->trace);
}

static void merge_part(void *graph, void *part)
{
    call_graph_merge(graph, part);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    call_graph_add_batch(walk->state, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    call_graph_add_spot_check(walk->state, walk, batch, check);
}

struct call_graph *call_graph_create(struct trace *trace, const struct run *run,
                                     const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(graph_loop, walk_ignore, on_leave),
                                           .counted = on_counted,
                                           .batch_timed = on_batch_timed,
                                           .divides = true,
                                           .create = create_part,
                                           .merge = merge_part};
    struct call_graph *graph = call_graph_new(trace);

    call_graph_finish(graph, walk_trace(trace, run, query, &visitor, graph));
    return graph;
}
