#include "analysis/paths/call_tree.h"

#include "analysis/compare.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256,
    /* A node's list of children, newest first, is searched this far. `old_children` has
     * the rest. */
    SEARCHED_CHILDREN = 8,
};

struct call_tree *call_tree_new(struct trace *trace, enum recursion recursion)
{
    struct call_tree *tree = g_new0(struct call_tree, 1);

    tree->trace = trace;
    tree->recursion = recursion;
    tree->capacity = FIRST_CAPACITY;
    tree->nodes = g_new0(struct stored_node, tree->capacity);
    tree->count = 1;
    tree->wide = g_array_new(false, false, sizeof(struct call_node));
    pair_map_init(&tree->old_children);
    tree->counted = counted_create();
    g_mutex_init(&tree->lock);
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    g_mutex_clear(&tree->lock);
    counted_destroy(tree->counted);
    pair_map_deinit(&tree->old_children);
    g_array_unref(tree->wide);
    g_free(tree->order);
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    if (tree->count == tree->capacity) {
        tree->capacity += tree->capacity / 2;
        tree->nodes = g_renew(struct stored_node, tree->nodes, tree->capacity);
    }
    tree->nodes[tree->count] = (struct stored_node){
        .function = function, .parent = parent, .next_sibling = tree->nodes[parent].first_child};
    return tree->nodes[parent].first_child = tree->count++;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    uint32_t child = tree->nodes[parent].first_child;

    for (unsigned i = 1; child != 0; i++, child = tree->nodes[child].next_sibling) {
        if (tree->nodes[child].function == function)
            return child;
        if (i < SEARCHED_CHILDREN)
            continue;

        uint32_t old = (uint32_t)pair_map_get(&tree->old_children, parent, function);

        if (old != 0)
            return old;
        *pair_map_at(&tree->old_children, parent, tree->nodes[child].function) = child;
        break;
    }
    return call_tree_add(tree, parent, function);
}

/* The first node of `function` from `node` upwards, or 0. */
static uint32_t find_on_path(const struct call_tree *tree, uint32_t node, uint32_t function)
{
    while (node != 0 && tree->nodes[node].function != function)
        node = tree->nodes[node].parent;
    return node;
}

uint32_t call_tree_link(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    const struct stored_node *caller = &tree->nodes[parent];

    /* A recursive leaf has no children: its calls go under the node that it repeats. */
    if (tree->recursion == RECURSION_AS_LEAVES && caller->is_recursive)
        parent = find_on_path(tree, caller->parent, caller->function);

    bool may_fold = tree->recursion != RECURSION_UNFOLDED;
    uint32_t node = may_fold ? find_on_path(tree, parent, function) : 0;

    if (node == 0)
        return call_tree_child(tree, parent, function);
    if (tree->recursion == RECURSION_AS_LEAVES)
        node = call_tree_child(tree, parent, function);
    tree->nodes[node].is_recursive = true;
    return node;
}

static struct call_node *widen(struct call_tree *tree, struct stored_node *stored)
{
    if (!stored->is_wide) {
        struct call_node node;

        call_tree_load(tree, stored, &node);
        stored->wide_index = g_array_append_val(tree->wide, node)->len - 1;
        stored->is_wide = true;
    }
    return &g_array_index(tree->wide, struct call_node, stored->wide_index);
}

/* Returns false, and adds nothing, if the node has no room for the sums. */
static bool add_in_place(struct stored_node *stored, const struct call_counts *more)
{
    uint64_t calls = stored->calls + more->calls;
    int64_t self_ns = stored->self_ns + more->self.wall_ns;
    int64_t self_ps = stored->self_error_ps + more->self.cpu_error_ps;
    int64_t total_ns = stored->total_ns + more->total.wall_ns;
    int64_t total_ps = stored->total_error_ps + more->total.cpu_error_ps;
    int64_t outermost_ns = (stored->is_outermost ? stored->total_ns : 0) + more->outermost.wall_ns;
    int64_t outermost_ps =
        (stored->is_outermost ? stored->total_error_ps : 0) + more->outermost.cpu_error_ps;
    bool is_outermost = outermost_ns == total_ns && outermost_ps == total_ps;

    if (stored->is_wide || (!is_outermost && (outermost_ns | outermost_ps) != 0) ||
        (calls | (uint64_t)(self_ns | self_ps | total_ns | total_ps)) > UINT32_MAX)
        return false;
    stored->calls = (uint32_t)calls;
    stored->self_ns = (uint32_t)self_ns;
    stored->self_error_ps = (uint32_t)self_ps;
    stored->total_ns = (uint32_t)total_ns;
    stored->total_error_ps = (uint32_t)total_ps;
    stored->is_outermost = is_outermost;
    return true;
}

void call_tree_add_counts(struct call_tree *tree, uint32_t index, const struct call_counts *more)
{
    struct stored_node *stored = call_tree_stored(tree, index);

    if (G_LIKELY(add_in_place(stored, more)))
        return;

    struct call_node *node = widen(tree, stored);

    node->calls += more->calls;
    duration_add(&node->self, plain_time_duration(more->self));
    duration_add(&node->total, plain_time_duration(more->total));
    duration_add(&node->outermost, plain_time_duration(more->outermost));
}

static bool is_plain_time(const struct duration *time)
{
    return (time->wait_ns | time->wait_error_ns | time->runnable_ns | time->variance_us2 |
            time->wait_variance_us2) == 0;
}

void call_tree_add_figures(struct call_tree *tree, uint32_t index, const struct call_node *more)
{
    struct stored_node *stored = call_tree_stored(tree, index);
    struct call_counts counts = {more->calls,
                                 {more->self.wall_ns, more->self.cpu_error_ps},
                                 {more->total.wall_ns, more->total.cpu_error_ps},
                                 {more->outermost.wall_ns, more->outermost.cpu_error_ps}};

    stored->seen |= more->seen;
    stored->is_recursive |= more->is_recursive;
    stored->has_inexact_calls |= more->has_inexact_calls;
    if (is_plain_time(&more->self) && is_plain_time(&more->total) &&
        is_plain_time(&more->outermost) && (more->idle_ns | more->forked_ns) == 0 &&
        counted_sums_are_empty(&more->counted) && add_in_place(stored, &counts))
        return;

    struct call_node *node = widen(tree, stored);

    node->calls += more->calls;
    duration_add(&node->self, more->self);
    duration_add(&node->total, more->total);
    duration_add(&node->outermost, more->outermost);
    node->idle_ns += more->idle_ns;
    node->forked_ns += more->forked_ns;
    counted_sums_add(&node->counted, &more->counted);
}

void call_tree_set_figures(struct call_tree *tree, uint32_t index, const struct call_node *node)
{
    struct stored_node *stored = call_tree_stored(tree, index);

    if (stored->is_wide)
        *widen(tree, stored) = (struct call_node){0};
    else
        stored->calls = 0;
    stored->self_ns = stored->self_error_ps = stored->total_ns = stored->total_error_ps = 0;
    call_tree_add_figures(tree, index, node);
}

static struct counted_room find_room(const void *tree, uint32_t index)
{
    struct call_node node = call_tree_node(tree, index);

    return (struct counted_room){node.self, node.total};
}

static void add_counted(struct call_tree *tree)
{
    g_autofree bool *was_counted = g_new0(bool, trace_function_count(tree->trace));

    for (uint32_t i = 1; i < tree->count; i++) {
        struct call_node node = call_tree_node(tree, i);

        counted_add_timed(tree->counted, node.parent, node.function, node.calls, node.outermost);
    }

    g_autoptr(GArray) shares = counted_divide(tree->counted, &tree->summary, find_room, tree);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);
        struct call_node caller = call_tree_node(tree, share->caller);
        struct call_node more = {.calls = share->calls,
                                 .self.cpu_error_ps = share->self_error_ps,
                                 .total = share->total,
                                 .outermost = share->total};

        counted_sums_add_held(&caller.counted, share, caller.self);
        call_tree_set_figures(tree, share->caller, &caller);
        if (share->calls == 0)
            continue;
        counted_sums_add_own(&more.counted, share);
        call_tree_add_figures(tree, call_tree_link(tree, share->caller, share->group), &more);
        was_counted[share->group] = true;
    }
    /* A path that got no share may still have made some of the counted calls. */
    for (uint32_t i = 1; i < tree->count; i++)
        tree->nodes[i].has_inexact_calls |= was_counted[tree->nodes[i].function];
}

/* The calls within a call are on whichever path that is on. */
static void doubt_calls(struct call_tree *tree)
{
    for (struct stored_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        struct call_node parent = call_tree_node(tree, node->parent);

        node->has_inexact_calls |=
            walk_count_is_inexact(&tree->summary, node->function) ||
            (!tree->is_inverted &&
             (parent.has_inexact_calls || counted_blurs_callees(&parent.counted, &tree->summary)));
    }
}

static void sum_root(struct call_tree *tree)
{
    for (uint32_t i = tree->nodes->first_child; i != 0; i = tree->nodes[i].next_sibling) {
        struct call_node child = call_tree_node(tree, i);

        call_tree_add_figures(tree, 0,
                              &(struct call_node){.total = child.total,
                                                  .idle_ns = child.idle_ns,
                                                  .forked_ns = child.forked_ns});
    }
}

static int compare_siblings(const void *a, const void *b, void *context)
{
    const struct call_tree *tree = context;
    struct call_node left, right;

    call_tree_read(tree, *(const uint32_t *)a, &left);
    call_tree_read(tree, *(const uint32_t *)b, &right);
    if (call_node_weight_ns(&left) != call_node_weight_ns(&right))
        return COMPARE(call_node_weight_ns(&right), call_node_weight_ns(&left));
    if (left.calls != right.calls)
        return COMPARE(right.calls, left.calls);
    return compare_function_ids(tree->trace, left.function, right.function);
}

/* Numbers the nodes in preorder. They stay where they are, since moving them would miss the cache
 * at each one. The nodes that are yet to be numbered are a stack at the end of `order`. */
static void number_nodes(struct call_tree *tree)
{
    uint32_t *order = g_new(uint32_t, tree->count), *top = order + tree->count - 1;

    *top = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        struct stored_node *node = &tree->nodes[order[i] = *top++];
        const uint32_t *children_end = top;

        for (uint32_t child = node->first_child; child != 0;) {
            *--top = child;
            tree->nodes[child].parent = i;
            child = tree->nodes[child].next_sibling;
        }
        if (children_end - top > 1)
            qsort_r(top, children_end - top, sizeof *top, compare_siblings, tree);
        node->depth = i == 0 ? 0 : tree->nodes[order[node->parent]].depth + 1;
    }
    tree->order = order;
    call_tree_find_ends(tree);
}

void call_tree_find_ends(struct call_tree *tree)
{
    for (uint32_t i = 1; i <= tree->count; i++) {
        uint32_t parent = i < tree->count ? call_tree_stored(tree, i)->parent : 0;

        for (uint32_t open = i - 1; open != parent; open = call_tree_stored(tree, open)->parent)
            call_tree_stored(tree, open)->end = i;
    }
    tree->nodes->end = tree->count;
}

void call_tree_finish(struct call_tree *tree, struct walk_summary summary)
{
    tree->summary = summary;
    if (!counted_is_empty(tree->counted))
        add_counted(tree);
    pair_map_deinit(&tree->old_children);
    doubt_calls(tree);
    sum_root(tree);
    number_nodes(tree);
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
