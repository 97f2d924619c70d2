/* What `dwell tree` writes: a part of the call tree or call graph, and what is left out. */
#pragma once

#include "analysis/paths/call_graph.h"
#include "analysis/paths/call_tree_shape.h"
#include "output/table.h"

struct tree_view {
    enum table_format format;
    /* The pattern is that of --callers. Other functions appear only as callers or callees. */
    struct shown_matches subjects;
    int depth;          /* 0 shows all levels. */
    double min_percent; /* Smaller branches are left out. */
};

bool tree_has_match(const struct call_tree *tree, const struct shown_matches *subjects);
bool graph_has_match(const struct call_graph *graph, const struct shown_matches *subjects);

/* May prune `tree`. */
void tree_view_write(struct table *table, struct call_tree *tree, const struct tree_view *view);
/* For people, an entry for each function: its callers, itself and its callees. For programs, a row
 * for each edge of those entries. */
void graph_view_write(struct table *table, const struct call_graph *graph,
                      const struct tree_view *view);
