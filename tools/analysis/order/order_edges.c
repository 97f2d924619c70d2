#include "analysis/order/order_edges.h"

#include "common/base/compare.h"
#include "trace/pair_map.h"

/* A call's tag is the id of the nearest chosen function on the stack, which may be its own. */
struct counter {
    struct choice chosen;
    struct pair_map calls;
};

WALK_INLINE void count_enter(struct walk *walk, struct call *call)
{
    struct counter *counter = walk->state;
    uint32_t caller = call_caller(walk, call)->tag;

    call->tag = caller;
    if (choice_has(&counter->chosen, call->function)) {
        call->tag = call->function;
        *pair_map_at(&counter->calls, caller, call->function) += (call->flags & CALL_NEW) != 0;
    }
}

WALK_DEFINE_LOOP(count_loop, count_enter, walk_ignore)

/* The caller of a batch's spot check stands for the callers of all its calls. */
static void count_batch(struct walk *walk, const struct batch *batch)
{
    struct counter *counter = walk->state;

    if (choice_has(&counter->chosen, batch->function))
        *pair_map_at(&counter->calls, walk->stack[walk->top->shown_depth].tag, batch->function) +=
            batch->calls;
}

static void *create_counter(void *result)
{
    struct counter *counter = g_new(struct counter, 1);

    counter->chosen = ((const struct counter *)result)->chosen;
    pair_map_init(&counter->calls);
    return counter;
}

static void merge_counter(void *result, void *state)
{
    struct counter *whole = result, *counter = state;

    pair_map_add(&whole->calls, &counter->calls);
    pair_map_deinit(&counter->calls);
    choice_deinit(&counter->chosen);
    g_free(counter);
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

GArray *order_weighted_edges(struct trace *trace, const struct query *query, struct choice chosen)
{
    static const struct visitor visitor = {WALK_VISIT(count_loop, count_enter, walk_ignore),
                                           .counted = count_batch, .create = create_counter,
                                           .merge = merge_counter};
    GArray *edges = g_array_new(false, false, sizeof(struct weighted_edge));
    struct counter whole = {.chosen = chosen};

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
