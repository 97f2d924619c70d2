/* The merged call tree: one node for each path of calls, over all threads.
 *
 * The nodes of a finished tree are in preorder, so a plain loop is a traversal. Node 0 is the root,
 * a node's first child follows it, and its next sibling is at its `end`. Siblings are ordered by
 * the wall time beneath them, without that of idle threads, then by calls and name.
 *
 * Over the nodes of a function, `calls`, `self` and `outermost` add up to its row in a profile.
 *
 * With recursion folded, a call of a function that is already on the path goes back to that node,
 * so no path names a function twice. A node's total is the time for which a call of it was open.
 * It exceeds its parent's only in a forked child, and under mutual recursion siblings can overlap.
 * Use `branch` where parts must add up, as in a flame graph.
 *
 * Counted calls are divided among nodes by estimate: see counted.h. Without samples, their time is
 * in their node's total, and in its parent's self time. */
#pragma once

#include "analysis/profile.h"
#include "trace/pair_map.h"

enum recursion {
    RECURSION_FOLDED,
    RECURSION_UNFOLDED,
    /* Folded, but the recursive call itself stays as a leaf of its caller. This is the tree to
     * invert, since it has every direct caller. */
    RECURSION_AS_LEAVES,
};

struct call_node {
    uint32_t function;
    uint32_t parent;
    uint32_t end;           /* Just past its last descendant. */
    uint32_t depth;         /* 0 in the root. */
    uint32_t open;          /* Private: how many of its calls are open in the walk. */
    bool is_recursive;      /* Deeper calls were folded into it. */
    uint8_t seen;           /* As in struct profile_sums. */
    bool has_inexact_calls; /* So is this. */
    uint64_t calls;
    struct duration self, total;
    struct duration outermost; /* The part of `total` with no call of its function further out. */
    struct duration branch;    /* Its own self time and that of its descendants. */
    int64_t idle_ns;           /* The waiting of idle threads beneath it. */
    int64_t forked_ns;         /* Beneath it in forked children, and so not in `total`. */
    /* `self` lacks the errors of these, which cancel out within a branch. See counted_self(). */
    struct counted_sums counted;
};

/* The wall time beneath a node, by which it is ranked. */
static inline int64_t call_node_weight_ns(const struct call_node *node)
{
    return node->total.wall_ns + node->forked_ns - node->idle_ns;
}

/* Adds the calls and times of `from`, except for `branch`. */
void call_node_add(struct call_node *to, const struct call_node *from);

typedef struct call_tree {
    struct trace *trace;
    struct walk_summary summary;
    struct call_node *nodes;
    uint32_t count;
    bool is_inverted;

    /* Private, and only until it is finished. */
    enum recursion recursion;
    uint32_t capacity;
    struct pair_map links;   /* From a node and a function to the node that such a call goes to. */
    struct counted *counted; /* A caller is its node. */
} CallTree;

/* `run` may be NULL for all runs. */
struct call_tree *call_tree_create(struct trace *trace, const struct run *run,
                                   const struct query *query, enum recursion recursion);
void call_tree_destroy(struct call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_destroy)

/* A node's figures, with all their errors. */
struct profile_sums call_tree_sums(const struct call_tree *tree, const struct call_node *node);

/* To build a tree in a walk shared with other analyses: make one for the result and one for each
 * worker, add to the nodes that call_tree_link() finds, merge and finish. */
struct call_tree *call_tree_new(struct trace *trace, enum recursion recursion);
/* Destroys `part`. */
void call_tree_merge(struct call_tree *tree, struct call_tree *part);
void call_tree_finish(struct call_tree *tree, struct walk_summary summary);
/* Adds an empty child to a node of a tree that is not finished. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t function);
/* Returns the child of `parent` for `function`, and adds it if there is none. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);
/* The node that a call of `function` belongs to when it is made from `parent`. */
uint32_t call_tree_link(struct call_tree *tree, uint32_t parent, uint32_t function);
