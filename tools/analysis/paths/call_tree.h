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
 * Use call_tree_sum_branches() where parts must add up, as in a flame graph.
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

/* A node as it is read and written. The tree stores most nodes in a far smaller form. */
struct call_node {
    uint32_t function;
    uint32_t parent;
    uint32_t end;           /* Just past its last descendant. Only in a finished tree. */
    uint32_t depth;         /* 0 in the root. Only in a finished tree. */
    bool is_recursive;      /* Deeper calls were folded into it. */
    uint8_t seen;           /* As in struct profile_sums. */
    bool has_inexact_calls; /* So is this. */
    uint64_t calls;
    struct duration self, total;
    struct duration outermost; /* The part of `total` with no call of its function further out. */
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

/* The figures of calls that were timed and did not wait. Most nodes have no others. */
struct call_counts {
    uint64_t calls;
    struct plain_time self, total, outermost;
};

/* Private. A tree can have millions of nodes, but only a few of them can have much time. So a node
 * has room for small call_counts, and any other figures take a whole struct call_node. */
struct stored_node {
    uint32_t function, parent;
    union {
        struct {
            uint32_t first_child, next_sibling; /* Until the tree is finished. */
        };
        struct {
            uint32_t end, depth;
        };
    };
    union {
        uint32_t calls;
        uint32_t wide_index;
    };
    uint32_t self_ns, self_error_ps, total_ns, total_error_ps;
    uint8_t seen;
    bool is_recursive, has_inexact_calls;
    bool is_wide : 1;
    bool is_outermost : 1; /* `outermost` is the total, and not 0. */
};

typedef struct call_tree {
    struct trace *trace;
    struct walk_summary summary;
    uint32_t count;
    bool is_inverted;
    bool has_branch_sums; /* See call_tree_sum_branches(). */

    /* Private. */
    enum recursion recursion;
    struct stored_node *nodes; /* In the order of creation, so each comes after its parent. */
    uint32_t capacity;
    uint32_t *order; /* Once it is finished: from the index in preorder to that in `nodes`. */
    GArray *wide;    /* struct call_node */
    struct pair_map old_children; /* Those that are far down their parent's list. */
    struct counted *counted;      /* A caller is its node. */
    GMutex lock;                  /* For the workers of a walk. */
} CallTree;

/* `run` may be NULL for all runs. */
struct call_tree *call_tree_create(struct trace *trace, const struct run *run,
                                   const struct query *query, enum recursion recursion);
void call_tree_destroy(struct call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_destroy)

/* These three are private to this folder. The first sets each `end` from the parents. */
void call_tree_find_ends(struct call_tree *tree);

WALK_INLINE struct stored_node *call_tree_stored(const struct call_tree *tree, uint32_t index)
{
    return &tree->nodes[tree->order ? tree->order[index] : index];
}

WALK_INLINE void call_tree_load(const struct call_tree *tree, const struct stored_node *stored,
                                struct call_node *node)
{
    /* Clearing the node as a whole would hide from the compiler what is never used. */
    if (G_UNLIKELY(stored->is_wide)) {
        *node = g_array_index(tree->wide, struct call_node, stored->wide_index);
    } else {
        uint32_t outermost = stored->is_outermost ? UINT32_MAX : 0;

        node->calls = stored->calls;
        node->self =
            (struct duration){.wall_ns = stored->self_ns, .cpu_error_ps = stored->self_error_ps};
        node->total =
            (struct duration){.wall_ns = stored->total_ns, .cpu_error_ps = stored->total_error_ps};
        node->outermost = (struct duration){.wall_ns = stored->total_ns & outermost,
                                            .cpu_error_ps = stored->total_error_ps & outermost};
        node->idle_ns = node->forked_ns = 0;
        node->counted = (struct counted_sums){0};
    }
    node->function = stored->function;
    node->parent = stored->parent;
    node->end = stored->end;
    node->depth = stored->depth;
    node->seen = stored->seen;
    node->is_recursive = stored->is_recursive;
    node->has_inexact_calls = stored->has_inexact_calls;
}

/* Both are inlined, so that only the fields that the caller uses cost anything. A loop that takes
 * whole durations should use the first: GCC copies all of a large result for those. */
WALK_INLINE void call_tree_read(const struct call_tree *tree, uint32_t index,
                                struct call_node *node)
{
    call_tree_load(tree, call_tree_stored(tree, index), node);
}

WALK_INLINE struct call_node call_tree_node(const struct call_tree *tree, uint32_t index)
{
    struct call_node node;

    call_tree_read(tree, index, &node);
    return node;
}

/* A node's figures, with all their errors. */
struct profile_sums call_tree_sums(const struct call_tree *tree, const struct call_node *node);

/* To build a tree: make one, find or add its nodes, add to their figures, and finish it. In a walk,
 * use path_cache.h. */
struct call_tree *call_tree_new(struct trace *trace, enum recursion recursion);
/* Adds an empty child, which `parent` does not have yet. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t parent, uint32_t function);
/* Returns the child of `parent` for `function`, and adds it if there is none. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);
/* The node that a call of `function` belongs to when it is made from `parent`. */
uint32_t call_tree_link(struct call_tree *tree, uint32_t parent, uint32_t function);
/* These leave the node's function and place as they are. */
void call_tree_add_counts(struct call_tree *tree, uint32_t index, const struct call_counts *more);
void call_tree_add_figures(struct call_tree *tree, uint32_t index, const struct call_node *more);
void call_tree_set_figures(struct call_tree *tree, uint32_t index, const struct call_node *node);
void call_tree_finish(struct call_tree *tree, struct walk_summary summary);
