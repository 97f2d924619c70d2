#include "output/tree_view.h"

#include "analysis/choice.h"
#include "output/notices.h"

#include <math.h>

/* The smallest branch to show is a share of `whole`: of its time, or of its calls if the trace
 * has no times. */
static struct prune_limits choose_limits(const struct tree_view *view, const struct trace *trace,
                                         struct profile_sums whole)
{
    double fraction = MIN(view->min_percent / 100, 1);
    struct prune_limits limits = {.depth = view->depth};

    if (trace_has_wall_time(trace))
        limits.total_ns =
            (int64_t)ceil(fraction * (double)(whole.total.wall_ns - whole.idle_total_ns));
    else
        limits.calls = (uint64_t)ceil(fraction * (double)whole.calls);
    return limits;
}

static void note_left_out(struct table *table, const struct tree_view *view, guint count,
                          const char *singular, const char *plural)
{
    g_autofree char *quantity = text_quantity(count, singular, plural);

    if (count > 0)
        table_note(table, "%s below %g%% not shown; --all shows them.", quantity,
                   view->min_percent);
}

/* Adds up the nodes of the functions that match, and returns whether there are any. */
static bool sum_matches(const struct call_tree *tree, const char *pattern,
                        struct profile_sums *sums)
{
    struct choice choice = choice_by_pattern(tree->trace, pattern);
    bool is_found = false;

    for (uint32_t i = 1; i < tree->count; i++) {
        if (choice_has(&choice, tree->nodes[i].function)) {
            is_found = true;
            sums->calls += tree->nodes[i].calls;
            duration_add(&sums->total, tree->nodes[i].outermost);
        }
    }
    choice_deinit(&choice);
    sums->total.wall_ns = MIN(sums->total.wall_ns, call_node_weight_ns(tree->nodes));
    return is_found;
}

bool tree_has_match(const struct call_tree *tree, const char *pattern)
{
    return sum_matches(tree, pattern, &(struct profile_sums){0});
}

bool graph_has_match(const struct call_graph *graph, const char *pattern)
{
    for (guint i = 0; i < graph->functions->len; i++) {
        uint32_t id = g_array_index(graph->functions, struct graph_function, i).function;

        if (function_matches(graph->trace, trace_function(graph->trace, id), pattern))
            return true;
    }
    return false;
}

static void note_idle_threads(struct table *table, const struct walk_summary *summary)
{
    g_autofree char *notice = notice_of_idle_threads(summary, NULL);

    if (notice)
        table_note(table, "%s", notice);
}

void tree_view_write(struct table *table, struct call_tree *tree, const struct tree_view *view)
{
    struct profile_sums whole = {0};

    sum_matches(tree, view->callers, &whole);
    note_idle_threads(table, &tree->summary);

    struct prune_limits limits = choose_limits(view, tree->trace, whole);
    if (view->callers) {
        g_autoptr(CallTree) inverted = call_tree_invert(tree, view->callers, limits);

        table_note(table, "Each row has the calls and time of %s that came by that path.",
                   view->callers);
        tree_write(table, inverted);
        if (view->min_percent > 0)
            table_note(table, "Any path below %g%% of them is not shown; --all shows it.",
                       view->min_percent);
        return;
    }
    /* Prune by depth first, so that only the paths that are too small are counted. */
    call_tree_prune(tree, (struct prune_limits){.depth = limits.depth});

    uint32_t left_out = call_tree_prune(tree, limits);
    tree_write(table, tree);
    note_left_out(table, view, left_out, "path", "paths");
}

void graph_view_write(struct table *table, const struct call_graph *graph,
                      const struct tree_view *view)
{
    struct graph_selection selection = {.pattern = view->callers};
    struct profile_sums whole = {0};

    for (guint i = 0; i < graph->functions->len; i++) {
        const struct graph_function *entry =
            &g_array_index(graph->functions, struct graph_function, i);

        whole.calls += entry->sums.calls;
        duration_add(&whole.total, entry->sums.self);
        whole.idle_total_ns += entry->sums.idle_self_ns;
    }
    note_idle_threads(table, &graph->summary);
    if (!view->callers)
        selection.limits = choose_limits(view, graph->trace, whole);
    note_left_out(table, view, graph_write(table, view->format, graph, selection), "function",
                  "functions");
}
