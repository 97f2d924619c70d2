/* Keeps a deep recursion from making output that lists whole stacks quadratic. */
#pragma once

#include "analysis/paths/call_tree.h"

/* A copy of `tree` in which a path deeper than `depth` names a function again only as its last.
 * For each function, calls and self time stay the same, and so does the self time of all the paths
 * that it is on. The nodes' `total` is not meaningful below `depth`. NULL if no path is deeper. */
struct call_tree *call_tree_limit_depth(const struct call_tree *tree, uint32_t depth);
