/* The visitor that makes a call tree. */
#include "analysis/paths/path_cache.h"

WALK_INLINE uint32_t *open_calls_of(const struct path_cache *cache, const struct call *call)
{
    return &cache->links[cache->links[call->tag].node].open;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    path_cache_enter(walk->state, walk, call);
    *open_calls_of(walk->state, call) += !(call->flags & CALL_INHERITED);
}

static void leave_slowly(struct path_cache *cache, const struct walk *walk, const struct call *call)
{
    struct call_node *node = path_cache_rare(cache, call);
    struct duration whole = call_total(walk, call), total = whole;
    bool is_inherited = call->flags & CALL_INHERITED;

    node->calls += (call->flags & CALL_NEW) != 0;
    node->seen |= call_seen(call);
    node->has_inexact_calls |= (call->flags & CALL_ROUTED) != 0;
    duration_add(&node->self, call->self);
    if (is_inherited)
        total = call_inherited_total(walk, call);
    else if (--*open_calls_of(cache, call) > 0)
        return;
    duration_add(&node->total, total);
    if (is_inherited || call->flags & CALL_OUTERMOST)
        duration_add(&node->outermost, total);
    node->forked_ns += whole.wall_ns - total.wall_ns;
    node->idle_ns += walk->is_idle ? whole.wait_ns : 0;
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct path_cache *cache = walk->state;

    if (path_cache_count(cache, walk, call, CALL_INHERITED | CALL_ROUTED))
        plain_time_add(&cache->totals[call->tag], call_total(walk, call),
                       --*open_calls_of(cache, call) == 0 ? -1 : 0);
    else
        leave_slowly(cache, walk, call);
}

WALK_DEFINE_LOOP(tree_loop, on_enter, on_leave)

static void on_counted(struct walk *walk, const struct batch *batch)
{
    path_cache_add_batch(walk->state, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    path_cache_add_spot_check(walk->state, walk, batch, check);
}

static void flush(void *tree, uint32_t node, G_GNUC_UNUSED uint32_t caller,
                  G_GNUC_UNUSED uint32_t callee, const struct call_counts *counts, const void *rare)
{
    call_tree_add_counts(tree, node, counts);
    if (rare)
        call_tree_add_figures(tree, node, rare);
}

static void *create_cache(void *tree)
{
    struct path_cache *cache = g_new0(struct path_cache, 1);

    path_cache_init(cache, tree, sizeof(struct call_node), flush, tree);
    return cache;
}

static void merge_cache(G_GNUC_UNUSED void *tree, void *cache)
{
    path_cache_finish(cache);
    g_free(cache);
}

struct call_tree *call_tree_create(struct trace *trace, const struct run *run,
                                   const struct query *query, enum recursion recursion)
{
    static const struct visitor visitor = {WALK_VISIT(tree_loop, on_enter, on_leave),
                                           .counted = on_counted,
                                           .batch_timed = on_batch_timed,
                                           .divides = true,
                                           .create = create_cache,
                                           .merge = merge_cache};
    struct call_tree *tree = call_tree_new(trace, recursion);

    call_tree_finish(tree, walk_trace(trace, run, query, &visitor, tree));
    return tree;
}
