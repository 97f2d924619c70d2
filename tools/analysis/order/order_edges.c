/* The call graph that a linker can place functions by. */
#include "analysis/order/order.h"

#include "analysis/pair_map.h"
#include "analysis/walking.h"
#include "common/base/compare.h"

/* A call's tag is the nearest kept function, itself included. */
struct weigher {
    struct choice kept;
    struct pair_map calls;
};

WALK_INLINE void weigh_enter(struct walk *walk, struct call *call)
{
    struct weigher *weigher = walk->state;
    uint32_t caller = call_caller(walk, call)->tag;

    call->tag = caller;
    if (choice_has(&weigher->kept, call->function)) {
        call->tag = call->function;
        *pair_map_at(&weigher->calls, caller, call->function) += (call->flags & CALL_NEW) != 0;
    }
}

WALK_DEFINE_LOOP(weigh_loop, weigh_enter, walk_ignore)

static void *create_weigher(void *result)
{
    struct weigher *weigher = g_new(struct weigher, 1);

    weigher->kept = ((const struct weigher *)result)->kept;
    pair_map_init(&weigher->calls);
    return weigher;
}

static void merge_weigher(void *result, void *state)
{
    struct weigher *whole = result, *weigher = state;

    pair_map_add(&whole->calls, &weigher->calls);
    pair_map_deinit(&weigher->calls);
    choice_deinit(&weigher->kept);
    g_free(weigher);
}

static int compare_edges(const void *a, const void *b, void *trace)
{
    const struct weighted_edge *left = a, *right = b;

    if (left->calls != right->calls)
        return COMPARE(right->calls, left->calls);
    if (left->caller != right->caller)
        return function_compare(trace, left->caller, right->caller);
    return function_compare(trace, left->callee, right->callee);
}

GArray *order_weighted_edges(struct trace *trace, const struct query *query, struct choice kept)
{
    static const struct visitor visitor = {WALK_VISIT(weigh_loop, weigh_enter, walk_ignore),
                                           .create = create_weigher, .merge = merge_weigher};
    GArray *edges = g_array_new(false, false, sizeof(struct weighted_edge));
    struct weigher whole = {.kept = kept};

    pair_map_init(&whole.calls);
    walk_trace(trace, NULL, query, &visitor, &whole);

    g_autoptr(GArray) pairs = pair_map_list(&whole.calls);
    pair_map_deinit(&whole.calls);
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair_slot *pair = &g_array_index(pairs, struct pair_slot, i);
        struct weighted_edge edge = {trace_function(trace, pair_slot_first(pair)),
                                     trace_function(trace, pair_slot_second(pair)), pair->value};

        if (edge.caller->id != FUNCTION_ROOT && edge.caller != edge.callee)
            g_array_append_val(edges, edge);
    }
    g_array_sort_with_data(edges, compare_edges, trace);
    return edges;
}
