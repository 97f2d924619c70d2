/* Chooses the part of a call tree or call graph that `dwell tree` shows, and says what is left
 * out. */
#pragma once

#include "output/tree_table.h"

struct tree_view {
    enum table_format format;
    const char *callers; /* The pattern of --callers, or NULL. */
    int depth;           /* 0 shows all levels. */
    double min_percent;  /* Smaller branches are left out. */
};

bool tree_has_match(const struct call_tree *tree, const char *pattern);
bool graph_has_match(const struct call_graph *graph, const char *pattern);

/* May prune `tree`. */
void tree_view_write(struct table *table, struct call_tree *tree, const struct tree_view *view);
void graph_view_write(struct table *table, const struct call_graph *graph,
                      const struct tree_view *view);
