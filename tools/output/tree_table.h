/* The call tree and the call graph as tables. */
#pragma once

#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree_shape.h"
#include "output/table.h"

/* A row for each node: indented for people, and with the number of its parent for programs. */
void tree_write(struct table *table, const struct call_tree *tree);

struct graph_selection {
    const char *pattern; /* Which functions get an entry. NULL for all. */
    struct prune_limits limits;
};

/* For people, an entry for each function: its callers, itself and its callees. For programs, a row
 * for each edge of those entries. Returns how many functions the limits left out. */
guint graph_write(struct table *table, enum table_format format, const struct call_graph *graph,
                  struct graph_selection selection);
