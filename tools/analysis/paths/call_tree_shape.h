/* Prunes, sums or inverts a finished call tree. */
#pragma once

#include "analysis/choice.h"
#include "analysis/paths/call_tree.h"

struct prune_limits {
    int64_t total_ns; /* Drops nodes whose total and self wall time are both less. */
    uint64_t calls;   /* Drops nodes whose branch has fewer calls. */
    uint32_t depth;   /* Drops deeper nodes. 0 is no limit. */
};

/* Makes the bottom-up tree. The root's children are the chosen functions, and a node's children are
 * its callers. Every node holds the calls and time that the matched function had when reached
 * through that path. An inverted tree has many more paths, so the branches that call_tree_prune()
 * would drop under `limits` are never made. */
struct call_tree *call_tree_invert(const struct call_tree *tree, struct choice choice,
                                   struct prune_limits limits);

/* Makes each total the node's self time and that of its descendants, so that parts add up. If the
 * tree is then inverted, a total there is the self time. With `counts_calls`, the self time first
 * becomes the number of calls. The order of the nodes stays as it is. */
void call_tree_sum_branches(struct call_tree *tree, bool counts_calls);

/* Drops small branches, and returns how many nodes it dropped. The figures of the other nodes do
 * not change, so their `total` still includes the dropped time. */
uint32_t call_tree_prune(struct call_tree *tree, struct prune_limits limits);
/* The least `total_ns` limit that leaves at most `count` nodes. */
int64_t call_tree_limit_for_size(const struct call_tree *tree, uint32_t count);
