/* A comparison by call path. It shows under which caller a shared function changed. */
#pragma once

#include "analysis/diff/diff.h"

struct diff_node {
    struct diff_row row; /* In its sums, only calls and times are filled. */
    uint32_t parent;
    uint32_t end;   /* Just past its last descendant. */
    uint32_t depth; /* 0 in the root. */
    /* Its self time and that of its descendants. Unlike totals, those of children fit in it. */
    struct duration branch[SIDES];
};

/* Every call path of either side, with recursion folded. Like a call_tree it is in preorder, and
 * node 0 is the root. The sibling with the largest change anywhere
 * in its branch comes first. */
typedef struct diff_tree {
    const struct diff *diff;
    struct diff_node *nodes;
    uint32_t count;
    guint runs_needed;
    bool is_tested;
} DiffTree;

/* Walks both traces again. `diff` must outlive the tree. */
struct diff_tree *diff_tree_create(const struct diff *diff);
void diff_tree_destroy(struct diff_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffTree, diff_tree_destroy)
