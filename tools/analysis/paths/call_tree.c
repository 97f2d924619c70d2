#include "analysis/paths/call_tree.h"

#include "analysis/compare.h"
#include "analysis/paths/preorder.h"

enum { FIRST_CAPACITY = 256 };

struct call_tree *call_tree_new(struct trace *trace, enum recursion recursion)
{
    struct call_tree *tree = g_new0(struct call_tree, 1);

    tree->trace = trace;
    tree->recursion = recursion;
    tree->capacity = FIRST_CAPACITY;
    tree->nodes = g_new0(struct call_node, tree->capacity);
    tree->count = 1;
    pair_map_init(&tree->links);
    tree->counted = counted_create();
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    pair_map_deinit(&tree->links);
    counted_destroy(tree->counted);
    g_free(tree->nodes);
    g_free(tree);
}

/* Until the tree is finished, nodes are in the order of creation: each comes after its parent. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    if (tree->count == tree->capacity) {
        tree->capacity *= 2;
        tree->nodes = g_renew(struct call_node, tree->nodes, tree->capacity);
    }
    tree->nodes[tree->count] = (struct call_node){
        .function = function, .parent = parent, .depth = tree->nodes[parent].depth + 1};
    return tree->count++;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    uint64_t *link = pair_map_at(&tree->links, parent, function);

    if (*link == 0)
        *link = call_tree_add(tree, parent, function);
    return (uint32_t)*link;
}

/* The first node of `function` from `node` upwards, or 0. */
static uint32_t find_on_path(const struct call_tree *tree, uint32_t node, uint32_t function)
{
    while (node != 0 && tree->nodes[node].function != function)
        node = tree->nodes[node].parent;
    return node;
}

static uint32_t place_call(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    bool may_fold = tree->recursion != RECURSION_UNFOLDED;
    uint32_t node = may_fold ? find_on_path(tree, parent, function) : 0;

    if (node == 0)
        return call_tree_add(tree, parent, function);
    if (tree->recursion == RECURSION_AS_LEAVES)
        node = call_tree_add(tree, parent, function);
    tree->nodes[node].is_recursive = true;
    return node;
}

uint32_t call_tree_link(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    const struct call_node *caller = &tree->nodes[parent];
    /* A recursive leaf has no children: its calls go under the node that it repeats. */
    bool is_leaf = tree->recursion == RECURSION_AS_LEAVES && caller->is_recursive;
    uint32_t origin = is_leaf ? find_on_path(tree, caller->parent, caller->function) : parent;
    uint64_t *link = pair_map_at(&tree->links, origin, function);

    if (*link == 0)
        *link = place_call(tree, origin, function);

    uint32_t node = (uint32_t)*link;
    *pair_map_at(&tree->links, parent, function) = node;
    return node;
}

void call_node_add(struct call_node *to, const struct call_node *from)
{
    to->is_recursive |= from->is_recursive;
    to->seen |= from->seen;
    to->has_inexact_calls |= from->has_inexact_calls;
    to->calls += from->calls;
    duration_add(&to->self, from->self);
    duration_add(&to->total, from->total);
    duration_add(&to->outermost, from->outermost);
    to->idle_ns += from->idle_ns;
    to->forked_ns += from->forked_ns;
    counted_sums_add(&to->counted, &from->counted);
}

void call_tree_merge(struct call_tree *tree, struct call_tree *part)
{
    if (part->count > tree->count) {
        struct call_tree larger = *part;

        *part = *tree;
        *tree = larger;
    }

    g_autofree uint32_t *targets = g_new0(uint32_t, part->count);
    for (uint32_t i = 1; i < part->count; i++) {
        const struct call_node *from = &part->nodes[i];

        targets[i] = call_tree_child(tree, targets[from->parent], from->function);
        call_node_add(&tree->nodes[targets[i]], from);
    }
    counted_merge(tree->counted, part->counted, targets);
    call_tree_destroy(part);
}

static int compare_siblings(const void *a, const void *b, void *context)
{
    const struct call_tree *tree = context;
    const struct call_node *left = &tree->nodes[*(const uint32_t *)a];
    const struct call_node *right = &tree->nodes[*(const uint32_t *)b];

    if (call_node_weight_ns(left) != call_node_weight_ns(right))
        return COMPARE(call_node_weight_ns(right), call_node_weight_ns(left));
    if (left->calls != right->calls)
        return COMPARE(right->calls, left->calls);
    return compare_function_ids(tree->trace, left->function, right->function);
}

static struct counted_room find_room(const void *tree, uint32_t index)
{
    const struct call_node *node = &((const struct call_tree *)tree)->nodes[index];

    return (struct counted_room){node->self, node->total};
}

static void add_counted(struct call_tree *tree)
{
    for (const struct call_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++)
        counted_add_timed(tree->counted, node->parent, node->function, node->calls,
                          node->outermost);

    g_autoptr(GArray) shares = counted_divide(tree->counted, &tree->summary, find_room, tree);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);
        struct call_node *caller = &tree->nodes[share->caller];
        struct call_node more = {.calls = share->calls,
                                 .has_inexact_calls = true,
                                 .self.cpu_error_ps = share->self_error_ps,
                                 .total = share->total,
                                 .outermost = share->total};

        counted_sums_add_held(&caller->counted, share, caller->self);
        if (share->calls == 0)
            continue;

        uint32_t node = call_tree_link(tree, share->caller, share->group);

        counted_sums_add_own(&more.counted, share);
        call_node_add(&tree->nodes[node], &more);
    }
}

/* The calls within a call are on whichever path that is on. */
static void doubt_calls(struct call_tree *tree)
{
    for (struct call_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        const struct call_node *parent = &tree->nodes[node->parent];

        node->has_inexact_calls |=
            walk_count_is_inexact(&tree->summary, node->function) ||
            (!tree->is_inverted && (parent->has_inexact_calls ||
                                    counted_blurs_callees(&parent->counted, &tree->summary)));
    }
}

void call_tree_finish(struct call_tree *tree, struct walk_summary summary)
{
    tree->summary = summary;
    if (!counted_is_empty(tree->counted))
        add_counted(tree);
    doubt_calls(tree);
    pair_map_deinit(&tree->links);
    for (uint32_t i = tree->count - 1; i > 0; i--) {
        struct call_node *node = &tree->nodes[i], *parent = &tree->nodes[node->parent];

        duration_add(&node->branch, node->self);
        /* Samples move time within a timed call, but leave its total as it was measured. */
        duration_copy_variance(&node->branch, node->total);
        duration_add(&parent->branch, node->branch);
        if (node->parent == 0) {
            duration_add(&parent->total, node->total);
            parent->idle_ns += node->idle_ns;
            parent->forked_ns += node->forked_ns;
        }
    }
    put_in_preorder((struct node_array){tree->nodes, tree->count, sizeof *tree->nodes,
                                        offsetof(struct call_node, parent),
                                        offsetof(struct call_node, end)},
                    compare_siblings, tree);
}

struct profile_sums call_tree_sums(const struct call_tree *tree, const struct call_node *node)
{
    struct profile_sums sums = {.calls = node->calls,
                                .counted = node->counted,
                                .self = counted_self(node->self, &node->counted),
                                .total = node->total,
                                .idle_total_ns = MIN(node->idle_ns, node->total.wait_ns),
                                .seen = node->seen,
                                .has_inexact_calls = node->has_inexact_calls};

    profile_sums_doubt_unsampled(&sums, &tree->summary);
    return sums;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct call_tree *tree = walk->state;
    uint32_t parent = call_caller(walk, call)->tag;
    uint32_t node = (uint32_t)*pair_map_at(&tree->links, parent, call->function);

    call->tag = G_LIKELY(node != 0) ? node : call_tree_link(tree, parent, call->function);
    tree->nodes[call->tag].open += !(call->flags & CALL_INHERITED);
}

static void leave_slowly(struct call_node *node, const struct walk *walk, const struct call *call)
{
    struct duration whole = call_total(walk, call), total = whole;
    bool is_inherited = call->flags & CALL_INHERITED;

    node->calls += (call->flags & CALL_NEW) != 0;
    node->seen |= call_seen(call);
    node->has_inexact_calls |= (call->flags & CALL_ROUTED) != 0;
    duration_add(&node->self, call->self);
    if (is_inherited)
        total = call_inherited_total(walk, call);
    else if (--node->open > 0)
        return;
    duration_add(&node->total, total);
    if (is_inherited || call->flags & CALL_OUTERMOST)
        duration_add(&node->outermost, total);
    node->forked_ns += whole.wall_ns - total.wall_ns;
    node->idle_ns += walk->is_idle ? whole.wait_ns : 0;
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    const struct call_tree *tree = walk->state;
    struct call_node *node = &tree->nodes[call->tag];
    struct duration total = call_total(walk, call);

    if (G_UNLIKELY(total.wait_ns != 0 ||
                   (call->flags & (CALL_NEW | CALL_INHERITED | CALL_ROUTED)) != CALL_NEW)) {
        leave_slowly(node, walk, call);
        return;
    }

    /* These masks avoid branches that would be hard to predict. */
    int64_t last = --node->open == 0 ? -1 : 0;
    int64_t outermost = call->flags & CALL_OUTERMOST ? -1 : 0;

    node->calls++;
    node->self.wall_ns += call->self.wall_ns;
    node->self.cpu_error_ps += call->self.cpu_error_ps;
    node->total.wall_ns += total.wall_ns & last;
    node->total.cpu_error_ps += total.cpu_error_ps & last;
    node->outermost.wall_ns += total.wall_ns & outermost;
    node->outermost.cpu_error_ps += total.cpu_error_ps & outermost;
}

WALK_DEFINE_LOOP(tree_loop, on_enter, on_leave)

static void on_counted(struct walk *walk, const struct batch *batch)
{
    const struct call_tree *tree = walk->state;

    counted_add_batch(tree->counted, counted_caller(walk->top)->tag, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    const struct call_tree *tree = walk->state;

    counted_add_spot_check(tree->counted, counted_caller(check - 1)->tag, walk, batch, check);
}

static void *create_part(void *result)
{
    const struct call_tree *tree = result;

    return call_tree_new(tree->trace, tree->recursion);
}

static void merge_part(void *result, void *part)
{
    call_tree_merge(result, part);
}

struct call_tree *call_tree_create(struct trace *trace, const struct run *run,
                                   const struct query *query, enum recursion recursion)
{
    static const struct visitor visitor = {WALK_VISIT(tree_loop, on_enter, on_leave),
                                           .counted = on_counted,
                                           .batch_timed = on_batch_timed,
                                           .divides = true,
                                           .create = create_part,
                                           .merge = merge_part};
    struct call_tree *tree = call_tree_new(trace, recursion);

    call_tree_finish(tree, walk_trace(trace, run, query, &visitor, tree));
    return tree;
}
