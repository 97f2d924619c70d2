#include "analysis/paths/call_tree_depth.h"

static bool is_deeper(const struct call_tree *tree, uint32_t depth)
{
    for (uint32_t i = 1; i < tree->count; i++) {
        if (call_tree_node(tree, i).depth > depth)
            return true;
    }
    return false;
}

struct call_tree *call_tree_limit_depth(const struct call_tree *tree, uint32_t depth)
{
    if (!is_deeper(tree, depth))
        return NULL;

    struct call_tree *shallow = call_tree_new(tree->trace, tree->recursion);
    /* By old node: the new node under which its children go. */
    g_autofree uint32_t *parents = g_new0(uint32_t, tree->count);
    /* By function: the end of the branch in which it is on the path. */
    g_autofree uint32_t *open_until = g_new0(uint32_t, trace_function_count(tree->trace));

    for (uint32_t i = 1; i < tree->count; i++) {
        struct call_node from = call_tree_node(tree, i);
        bool is_repeat = from.depth > depth && i < open_until[from.function];
        uint32_t parent = parents[from.parent];
        uint32_t target = is_repeat && call_tree_node(shallow, parent).function == from.function
                              ? parent
                              : call_tree_child(shallow, parent, from.function);

        parents[i] = is_repeat ? parent : target;
        open_until[from.function] = MAX(open_until[from.function], from.end);
        if (is_repeat) {
            from.is_recursive = true;
            from.total = (struct duration){0};
            from.idle_ns = from.forked_ns = 0;
        }
        call_tree_add_figures(shallow, target, &from);
    }
    call_tree_finish(shallow, tree->summary);
    return shallow;
}
