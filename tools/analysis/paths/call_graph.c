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
    for (guint i = 0; i < graph->functions->len; i++) {
        g_ptr_array_unref(g_array_index(graph->functions, struct graph_function, i).callers);
        g_ptr_array_unref(g_array_index(graph->functions, struct graph_function, i).callees);
    }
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

static int compare_sums(const struct profile_sums *left, const struct profile_sums *right)
{
    int64_t left_ns = left->total.wall_ns - left->idle_total_ns;
    int64_t right_ns = right->total.wall_ns - right->idle_total_ns;

    if (left_ns != right_ns)
        return COMPARE(right_ns, left_ns);
    if (left->self.wall_ns != right->self.wall_ns)
        return COMPARE(right->self.wall_ns, left->self.wall_ns);
    return COMPARE(right->calls, left->calls);
}

static int compare_edges(const void *a, const void *b, void *trace)
{
    const struct call_edge *left = a, *right = b;
    int order = compare_sums(&left->sums, &right->sums);

    if (order == 0)
        order = compare_function_ids(trace, left->caller, right->caller);
    return order != 0 ? order : compare_function_ids(trace, left->callee, right->callee);
}

static int compare_functions(const void *a, const void *b, void *trace)
{
    const struct graph_function *left = a, *right = b;
    int order = compare_sums(&left->sums, &right->sums);

    return order != 0 ? order : compare_function_ids(trace, left->function, right->function);
}

/* Until the functions are sorted, `places` holds each index plus 1. */
static struct graph_function *find_function(struct call_graph *graph, uint32_t id)
{
    if (graph->places[id] == 0) {
        struct graph_function function = {
            .function = id, .callers = g_ptr_array_new(), .callees = g_ptr_array_new()};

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
        double part =
            (double)edge->sums.self.wall_ns / (double)MAX(rooms[edge->callee].self.wall_ns, 1);

        if (!all->has_callees)
            continue;
        profile_sums_hold_share(
            &edge->sums,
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

        counted_add_timed(graph->counted, edge->caller, edge->callee, edge->sums.calls,
                          edge->sums.total);
        duration_add(&rooms[edge->callee].self, edge->sums.self);
        duration_add(&rooms[edge->callee].total, edge->sums.total);
    }

    g_autoptr(GArray) shares = counted_divide(graph->counted, &graph->summary, find_room, rooms);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);

        if (share->calls > 0)
            profile_sums_add_share(&call_graph_edge(graph, share->caller, share->group)->sums,
                                   share);
        counted_sums_add_held(&held[share->caller], share, rooms[share->caller].self);
    }
    hold_shares(graph, rooms, held);
}

static void doubt_callees(const struct graph_function *caller, const struct walk_summary *summary)
{
    for (guint i = 0;
         i < caller->callees->len && counted_blurs_callees(&caller->sums.counted, summary); i++)
        ((struct call_edge *)caller->callees->pdata[i])->sums.has_inexact_calls = true;
}

void call_graph_finish(struct call_graph *graph, struct walk_summary summary)
{
    graph->summary = summary;
    if (!counted_is_empty(graph->counted))
        add_counted(graph);
    pair_map_deinit(&graph->numbers);
    g_array_sort_with_data(graph->edges, compare_edges, graph->trace);
    graph->places = g_new0(uint32_t, trace_function_count(graph->trace));
    for (guint i = 0; i < graph->edges->len; i++) {
        struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);
        struct graph_function *callee = find_function(graph, edge->callee);

        profile_sums_add(&callee->sums, &edge->sums);
        profile_sums_add(&graph->all, &edge->sums);
        callee->sums.has_inexact_calls = walk_count_is_inexact(&summary, edge->callee);
        edge->sums.has_inexact_calls |=
            callee->sums.has_inexact_calls || edge->sums.counted.calls > 0;
        profile_sums_doubt_unsampled(&edge->sums, &summary);
        g_ptr_array_add(callee->callers, edge);
        if (edge->caller != FUNCTION_ROOT) {
            struct graph_function *caller = find_function(graph, edge->caller);

            caller->sums.calls_made += edge->sums.calls - edge->sums.counted.calls;
            g_ptr_array_add(caller->callees, edge);
        }
    }
    for (guint i = 0; i < graph->functions->len; i++)
        doubt_callees(&g_array_index(graph->functions, struct graph_function, i), &summary);
    g_array_sort_with_data(graph->functions, compare_functions, graph->trace);
    for (guint i = 0; i < graph->functions->len; i++) {
        struct graph_function *function =
            &g_array_index(graph->functions, struct graph_function, i);

        graph->places[function->function] = i;
        profile_sums_doubt_unsampled(&function->sums, &summary);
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

        profile_sums_add(&call_graph_edge(graph, edge->caller, edge->callee)->sums, &edge->sums);
    }
    counted_merge(graph->counted, part->counted, NULL);
    call_graph_destroy(part);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct call_edge *edge =
        call_graph_edge(walk->state, call_caller(walk, call)->function, call->function);

    profile_sums_count(&edge->sums, walk, call);
    /* A site tells the caller, however uncertain the callers above that are. */
    if (G_UNLIKELY(call->flags & CALL_ROUTED) && !site_routes_key(walk->trace, call->site))
        edge->sums.has_inexact_calls = true;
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
