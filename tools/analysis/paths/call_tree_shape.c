#include "analysis/paths/call_tree_shape.h"

#include "analysis/choice.h"
#include "analysis/compare.h"

#include <stdlib.h>

static bool passes_limits(struct prune_limits limits, const struct call_node *node, uint64_t calls)
{
    return MAX(node->total.wall_ns + node->forked_ns, node->self.wall_ns) >= limits.total_ns &&
           calls >= limits.calls && (limits.depth == 0 || node->depth <= limits.depth);
}

uint32_t call_tree_prune(struct call_tree *tree, struct prune_limits limits)
{
    struct call_node *nodes = tree->nodes;
    g_autofree uint64_t *calls_before = g_new0(uint64_t, tree->count + 1);
    g_autofree uint32_t *places = g_new0(uint32_t, tree->count);
    uint32_t remaining = 1, before = tree->count;

    for (uint32_t i = 0; i < before; i++)
        calls_before[i + 1] = calls_before[i] + nodes[i].calls;
    nodes[0].end = 1;
    for (uint32_t i = 1; i < before;) {
        struct call_node node = nodes[i];

        if (!passes_limits(limits, &node, calls_before[node.end] - calls_before[i])) {
            i = node.end;
            continue;
        }
        node.parent = places[node.parent];
        node.end = remaining + 1;
        places[i++] = remaining;
        nodes[remaining++] = node;
    }
    for (uint32_t i = remaining - 1; i > 0; i--)
        nodes[nodes[i].parent].end = MAX(nodes[nodes[i].parent].end, nodes[i].end);
    tree->count = remaining;
    return before - remaining;
}

int64_t call_tree_limit_for_size(const struct call_tree *tree, uint32_t count)
{
    if (tree->count <= count)
        return 0;

    g_autofree int64_t *totals = g_new(int64_t, tree->count);
    for (uint32_t i = 0; i < tree->count; i++)
        totals[i] = tree->nodes[i].total.wall_ns + tree->nodes[i].forked_ns;
    return least_limit_leaving(totals, tree->count, count);
}

/* To invert a tree, a cursor starts at each matching node and moves up through its callers. The
 * cursors that have passed the same functions so far form a group, which is one node of the
 * inverted tree. */
struct path_cursor {
    const struct call_node *origin, *at;
};

struct cursor_group {
    struct path_cursor *cursors;
    size_t count;
    uint32_t node;
};

struct inversion {
    const struct call_tree *tree;
    struct call_tree *inverted;
    struct prune_limits limits;
    GArray *groups; /* The groups that have yet to be split by caller. */
};

static int compare_cursors(const void *a, const void *b)
{
    const struct path_cursor *left = a, *right = b;

    return COMPARE(left->at->function, right->at->function);
}

/* Makes the node for cursors that are all at one function, and moves each to its caller. */
static void form_group(struct inversion *inversion, uint32_t parent, struct path_cursor *cursors,
                       size_t count)
{
    struct call_tree *inverted = inversion->inverted;
    struct cursor_group group = {cursors, 0,
                                 call_tree_add(inverted, parent, cursors->at->function)};
    struct call_node *node = &inverted->nodes[group.node];

    for (size_t i = 0; i < count; i++) {
        struct path_cursor cursor = cursors[i];

        node->calls += cursor.origin->calls;
        node->seen |= cursor.origin->seen;
        node->has_inexact_calls |= parent != 0 && cursor.origin->has_inexact_calls;
        counted_sums_add(&node->counted, &cursor.origin->counted);
        duration_add(&node->self, cursor.origin->self);
        duration_add(&node->total, cursor.origin->outermost);
        node->idle_ns += MIN(cursor.origin->idle_ns, cursor.origin->outermost.wait_ns);
        if (cursor.at->parent != 0) {
            cursor.at = &inversion->tree->nodes[cursor.at->parent];
            cursors[group.count++] = cursor;
        }
    }
    node->outermost = node->total;
    if (passes_limits(inversion->limits, node, node->calls))
        g_array_append_val(inversion->groups, group);
    else
        inverted->count--;
}

static void split_group(struct inversion *inversion, struct cursor_group group)
{
    qsort(group.cursors, group.count, sizeof *group.cursors, compare_cursors);
    for (size_t start = 0, end = 0; start < group.count; start = end) {
        while (end < group.count &&
               compare_cursors(&group.cursors[start], &group.cursors[end]) == 0)
            end++;
        form_group(inversion, group.node, group.cursors + start, end - start);
    }
}

static struct cursor_group first_group(const struct call_tree *tree, struct choice choice)
{
    struct cursor_group group = {.cursors = g_new(struct path_cursor, tree->count)};

    for (uint32_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];

        if (choice_has(&choice, node->function))
            group.cursors[group.count++] = (struct path_cursor){node, node};
    }
    choice_deinit(&choice);
    return group;
}

struct call_tree *call_tree_invert(const struct call_tree *tree, struct choice choice,
                                   struct prune_limits limits)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct cursor_group));
    struct call_tree *inverted = call_tree_new(tree->trace, tree->recursion);
    struct inversion inversion = {tree, inverted, limits, groups};
    struct cursor_group all = first_group(tree, choice);

    split_group(&inversion, all);
    while (groups->len > 0) {
        struct cursor_group group = g_array_index(groups, struct cursor_group, groups->len - 1);

        g_array_set_size(groups, groups->len - 1);
        split_group(&inversion, group);
    }
    g_free(all.cursors);
    inverted->is_inverted = true;
    call_tree_finish(inverted, tree->summary);

    /* Here a node's children divide its self time among them, and do not add to it. */
    inverted->nodes[0].branch = (struct duration){0};
    for (uint32_t i = 1; i < inverted->count; i++) {
        struct call_node *node = &inverted->nodes[i];

        node->branch = node->self;
        if (node->parent == 0)
            duration_add(&inverted->nodes[0].branch, node->self);
    }
    return inverted;
}
