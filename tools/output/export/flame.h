/* A tree of call paths with one weight, as flame graphs need it.
 *
 * Nodes are in preorder and node 0 is the root, as in a call_tree. A node's total is its self value
 * plus the totals of its children, shown or not. A flame of one trace has only SIDE_AFTER. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/export/export.h"

struct flame_node {
    const struct function *function; /* NULL in the root. */
    const char *label;
    uint32_t parent, end, depth;
    enum verdict verdict; /* The verdict on the change in `self`. */
    int64_t self[SIDES], total[SIDES];
    const char *self_mark, *total_mark; /* From weight_mark(). NULL in the root and in a diff. */
};

typedef struct flame {
    struct flame_node *nodes;
    uint32_t count;
    GStringChunk *labels;
} Flame;

/* Leaves out the descendants of each node that has less than `min_share` of the root's total. */
struct flame *flame_from_tree(struct export_job *job, double min_share);
/* Compares the job's `before` trace with its trace. */
struct flame *flame_from_diff(struct export_job *job);
void flame_destroy(struct flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_destroy)
