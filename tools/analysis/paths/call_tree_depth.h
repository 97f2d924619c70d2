/* Folds recursion below a depth. Output that lists every whole stack would otherwise grow with the
 * square of the depth. */
#pragma once

#include "analysis/paths/call_tree.h"

/* Returns a copy of `tree`, or NULL if no path is deeper than `depth`. Below that depth, a function
 * that is already on the path becomes a leaf, and its callees go under its caller. Each function
 * has the same calls and self time as before, and so does the sum over all paths that include it.
 * Below `depth`, a node's `total` has no meaning. */
struct call_tree *call_tree_limit_depth(const struct call_tree *tree, uint32_t depth);
