#include "analysis/paths/call_tree_shape.h"

#include "analysis/choice.h"
#include "analysis/compare.h"

WALK_INLINE bool passes_limits(struct prune_limits limits, const struct call_node *node,
                               uint64_t calls)
{
    return MAX(node->total.wall_ns + node->forked_ns, node->self.wall_ns) >= limits.total_ns &&
           calls >= limits.calls && (limits.depth == 0 || node->depth <= limits.depth);
}

/* Frees the nodes that `order` no longer has. */
static void compact(struct call_tree *tree)
{
    struct stored_node *nodes = g_new(struct stored_node, tree->count);

    for (uint32_t i = 0; i < tree->count; i++) {
        nodes[i] = *call_tree_stored(tree, i);
        tree->order[i] = i;
    }
    g_free(tree->nodes);
    tree->nodes = nodes;
    tree->capacity = tree->count;
    tree->order = g_renew(uint32_t, tree->order, tree->count);
}

uint32_t call_tree_prune(struct call_tree *tree, struct prune_limits limits)
{
    uint32_t remaining = 1, before = tree->count;
    g_autofree uint64_t *calls_before = limits.calls > 0 ? g_new0(uint64_t, before + 1) : NULL;

    for (uint32_t i = 0; calls_before && i < before; i++)
        calls_before[i + 1] = calls_before[i] + call_tree_node(tree, i).calls;
    for (uint32_t i = 1; i < before;) {
        struct call_node node = call_tree_node(tree, i);
        uint32_t parent = remaining - 1;

        if (!passes_limits(limits, &node,
                           calls_before ? calls_before[node.end] - calls_before[i] : 0)) {
            i = node.end;
            continue;
        }
        while (call_tree_stored(tree, parent)->depth >= node.depth)
            parent = call_tree_stored(tree, parent)->parent;
        call_tree_stored(tree, i)->parent = parent;
        tree->order[remaining++] = tree->order[i++];
    }
    tree->count = remaining;
    if (remaining < before / 4)
        compact(tree);
    call_tree_find_ends(tree);
    return before - remaining;
}

int64_t call_tree_limit_for_size(const struct call_tree *tree, uint32_t count)
{
    if (tree->count <= count)
        return 0;

    g_autofree int64_t *totals = g_new(int64_t, tree->count);
    for (uint32_t i = 0; i < tree->count; i++) {
        struct call_node node = call_tree_node(tree, i);

        totals[i] = node.total.wall_ns + node.forked_ns;
    }
    return least_limit_leaving(totals, tree->count, count);
}

void call_tree_sum_branches(struct call_tree *tree, bool counts_calls)
{
    /* By depth: the sum of the children of the node that comes next at that depth. */
    g_autoptr(GArray) below = g_array_new(false, true, sizeof(struct duration));

    for (uint32_t i = tree->count; i-- > 0;) {
        struct call_node node;

        call_tree_read(tree, i, &node);
        if (node.depth >= below->len)
            g_array_set_size(below, node.depth + 1);

        struct duration *branch = &g_array_index(below, struct duration, node.depth);

        if (counts_calls)
            node.self = (struct duration){.wall_ns = (int64_t)node.calls};
        duration_add(branch, node.self);
        /* Samples move time within a timed call, but leave its total as it was measured. */
        duration_copy_variance(branch, node.total);
        if (i > 0)
            duration_add(branch - 1, *branch);
        node.total = node.outermost = *branch;
        *branch = (struct duration){0};
        call_tree_set_figures(tree, i, &node);
    }
    tree->has_branch_sums = true;
}

/* To invert a tree, a cursor starts at each matching node and moves up through its callers. The
 * cursors that have passed the same functions so far form a group, which becomes a node of the
 * inverted tree if it passes the limits. All cursors move one level at a time, so that the tree is
 * read in order. */
struct path_cursor {
    uint32_t origin, next; /* Nodes of the tree. `next` is 0 past the outermost caller. */
    uint32_t group;
};

struct cursor_group {
    uint32_t parent, function;
    uint32_t node; /* In the inverted tree. If it is left out, this is its parent. */
    bool is_left_out;
    int64_t total_ns, self_ns;
    uint64_t calls;
};

struct inversion {
    const struct call_tree *tree;
    struct call_tree *inverted;
    struct path_cursor *cursors;
    uint32_t count;
};

/* What a node adds to each path that leads up from it. */
WALK_INLINE void read_origin(const struct call_tree *tree, uint32_t origin, struct call_node *node)
{
    call_tree_read(tree, origin, node);
    node->idle_ns = MIN(node->idle_ns, node->outermost.wait_ns);
    node->forked_ns = 0;
    node->is_recursive = false;
    if (tree->has_branch_sums)
        node->total = node->outermost = node->self;
    else
        node->total = node->outermost;
}

/* Only the node at which a cursor stops gets its figures. */
static void stop_cursor(const struct inversion *inversion, uint32_t origin, uint32_t node)
{
    struct call_node figures;

    read_origin(inversion->tree, origin, &figures);
    if (node != 0)
        call_tree_add_figures(inversion->inverted, node, &figures);
}

/* Moves the cursors up from `groups`, and returns the groups that they form there. */
static GArray *move_cursors(struct inversion *inversion, const struct cursor_group *groups)
{
    GArray *formed = g_array_new(false, false, sizeof(struct cursor_group));
    const struct call_tree *tree = inversion->tree;
    struct pair_map numbers;
    uint32_t remaining = 0;

    pair_map_init(&numbers);
    for (uint32_t i = 0; i < inversion->count; i++) {
        struct path_cursor cursor = inversion->cursors[i];
        uint32_t parent = groups[cursor.group].node;

        if (groups[cursor.group].is_left_out || cursor.next == 0) {
            stop_cursor(inversion, cursor.origin, parent);
            continue;
        }

        const struct stored_node *at = call_tree_stored(tree, cursor.next);
        uint64_t *number = pair_map_at(&numbers, parent, at->function);

        if (*number == 0) {
            struct cursor_group group = {.parent = parent, .function = at->function};

            *number = g_array_append_val(formed, group)->len;
        }

        struct cursor_group *group = &g_array_index(formed, struct cursor_group, *number - 1);
        struct call_node origin;

        read_origin(tree, cursor.origin, &origin);
        group->total_ns += origin.total.wall_ns;
        group->self_ns += origin.self.wall_ns;
        group->calls += origin.calls;
        inversion->cursors[remaining++] =
            (struct path_cursor){cursor.origin, at->parent, (uint32_t)*number - 1};
    }
    pair_map_deinit(&numbers);
    inversion->count = remaining;
    return formed;
}

static void add_levels(struct inversion *inversion, struct prune_limits limits)
{
    GArray *groups = move_cursors(inversion, &(struct cursor_group){0});

    for (uint32_t depth = 1; groups->len > 0; depth++) {
        g_autoptr(GArray) level = groups;

        for (guint i = 0; i < level->len; i++) {
            struct cursor_group *group = &g_array_index(level, struct cursor_group, i);
            struct call_node sums = {
                .depth = depth, .total.wall_ns = group->total_ns, .self.wall_ns = group->self_ns};

            group->is_left_out = !passes_limits(limits, &sums, group->calls);
            group->node = group->is_left_out
                              ? group->parent
                              : call_tree_add(inversion->inverted, group->parent, group->function);
        }
        groups = move_cursors(inversion, (const void *)level->data);
    }
    g_array_unref(groups);
}

struct call_tree *call_tree_invert(const struct call_tree *tree, struct choice choice,
                                   struct prune_limits limits)
{
    struct call_tree *inverted = call_tree_new(tree->trace, tree->recursion);
    struct inversion inversion = {tree, inverted, g_new(struct path_cursor, tree->count), 0};

    for (uint32_t i = 1; i < tree->count; i++) {
        if (choice_has(&choice, call_tree_node(tree, i).function))
            inversion.cursors[inversion.count++] = (struct path_cursor){i, i, 0};
    }
    choice_deinit(&choice);
    add_levels(&inversion, limits);
    g_free(inversion.cursors);
    for (uint32_t i = inverted->count - 1; i > 0; i--) {
        struct call_node node = call_tree_node(inverted, i);

        if (node.parent != 0)
            call_tree_add_figures(inverted, node.parent, &node);
        else /* Only the division of a function's calls among paths is in doubt. */
            call_tree_stored(inverted, i)->has_inexact_calls = false;
    }
    inverted->is_inverted = true;
    call_tree_finish(inverted, tree->summary);
    return inverted;
}
