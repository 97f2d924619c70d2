#include "output/tree_table.h"

#include "analysis/choice.h"
#include "output/cells.h"
#include "output/notices.h"
#include "output/profile_json.h"

#include <math.h>

static void write_node(struct table *table, const struct call_tree *tree, uint32_t index)
{
    struct call_node node = call_tree_node(tree, index);
    const struct function *function = trace_function(tree->trace, node.function);
    struct profile_sums sums = call_tree_sums(tree, &node);
    bool is_untimed = function->kind == FUNCTION_UNWOUND;
    /* In an inverted tree, a caller's row has the times of the function at the top of its branch,
     * so even an untimed caller has times. */
    const struct profile_sums *known =
        is_untimed && !(tree->is_inverted && node.depth > 1) ? NULL : &sums;
    g_autofree char *name =
        g_strconcat(function_name(tree->trace, function), node.is_recursive ? " (recursive)" : "",
                    node.forked_ns > 0 ? " (forks)" : "", untimed_mark(function), NULL);
    g_autofree char *label = indented_label(name, node.depth);

    table_integer(table, index);
    table_integer(table, node.parent);
    table_integer(table, node.depth);
    cells_function(table, tree->trace, function);
    cells_sums(table, tree->trace, &tree->summary, known);
    table_integer(table, node.is_recursive);
    table_integer(table, is_untimed);
    cells_sums_errors(table, tree->trace, known);
    cell_integer(table, node.forked_ns, trace_has_wall_time(tree->trace));
    table_integer(table, (int64_t)node.counted.calls);
    cells_sampled(table, known);
    table_decorate(table, is_untimed ? STYLE_DIM : STYLE_PLAIN, 0);
    table_text(table, label);
}

/* A row for each node: indented for people, and with the number of its parent for programs. */
static void tree_write(struct table *table, const struct call_tree *tree)
{
    table_fields(table, summary_json(tree->trace, &tree->summary));
    table_column(table, "id", NULL, COLUMN_ID);
    table_column(table, "parent", NULL, COLUMN_ID);
    table_column(table, "depth", NULL, COLUMN_ID);
    columns_function(table);
    columns_sums(table, tree->trace, &tree->summary);
    table_column(table, "recursive", NULL, COLUMN_BOOLEAN);
    table_column(table, "untimed", NULL, COLUMN_BOOLEAN);
    columns_errors(table);
    table_column(table, "forked_ns", NULL, COLUMN_DURATION);
    table_column(table, "counted_calls", NULL, COLUMN_COUNT);
    columns_sampled(table);
    table_column(table, NULL, "Function", COLUMN_TEXT);
    for (uint32_t i = 1; i < tree->count; i++)
        write_node(table, tree, i);
    notices_explain_marks_of_paths(table, tree->trace, tree->summary.is_divided);
}

static void write_edge_sums(struct table *table, const struct call_graph *graph, uint32_t callee,
                            const struct packed_sums *packed)
{
    struct profile_sums sums = packed_sums_get(packed);
    bool is_untimed = trace_function(graph->trace, callee)->kind == FUNCTION_UNWOUND;

    cells_sums(table, graph->trace, &graph->summary, is_untimed ? NULL : &sums);
    cells_sums_errors(table, graph->trace, is_untimed ? NULL : &sums);
}

static void write_label(struct table *table, const struct call_graph *graph, uint32_t id,
                        const char *prefix)
{
    const struct function *function = trace_function(graph->trace, id);
    g_autofree char *label =
        id == FUNCTION_ROOT
            ? g_strdup_printf("%s(no traced caller)", prefix)
            : g_strdup_printf("%s%s%s [%u]", prefix, function_name(graph->trace, function),
                              untimed_mark(function), call_graph_place(graph, id) + 1);

    table_text(table, label);
}

static void write_entry(struct table *table, const struct call_graph *graph,
                        const struct graph_function *entry)
{
    for (guint i = 0; i < entry->callers.count; i++) {
        const struct call_edge *edge = entry->callers.edges[i];

        write_edge_sums(table, graph, edge->callee, &edge->packed);
        write_label(table, graph, edge->caller, "  from ");
    }
    write_edge_sums(table, graph, entry->function, &entry->packed);
    table_decorate(table, STYLE_BOLD, 0);
    write_label(table, graph, entry->function, "");
    for (guint i = 0; i < entry->callees.count; i++) {
        const struct call_edge *edge = entry->callees.edges[i];

        write_edge_sums(table, graph, edge->callee, &edge->packed);
        write_label(table, graph, edge->callee, "  calls ");
    }
}

static void write_entries(struct table *table, const struct call_graph *graph, const bool *is_shown)
{
    bool is_first = true;

    columns_sums(table, graph->trace, &graph->summary);
    columns_errors(table);
    table_column(table, NULL, "Function", COLUMN_TEXT);
    for (guint i = 0; i < graph->functions->len; i++) {
        if (!is_shown[i])
            continue;
        if (!is_first)
            cells_blank(table, SUMS_COLUMNS + ERROR_COLUMNS + 1);
        write_entry(table, graph, &g_array_index(graph->functions, struct graph_function, i));
        is_first = false;
    }
}

/* The rows of a function add up to its figures, so no edge leads to one that the query omits. */
static void write_edges(struct table *table, const struct call_graph *graph,
                        const struct query *query, const bool *is_shown)
{
    table_column(table, "caller", NULL, COLUMN_TEXT);
    table_column(table, "caller_symbol", NULL, COLUMN_TEXT);
    table_column(table, "caller_module", NULL, COLUMN_TEXT);
    columns_function(table);
    columns_sums(table, graph->trace, &graph->summary);
    columns_errors(table);
    table_column(table, "counted_calls", NULL, COLUMN_COUNT);
    columns_sampled(table);
    for (guint i = 0; i < graph->edges->len; i++) {
        const struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);
        bool has_caller = edge->caller != FUNCTION_ROOT;
        bool is_out_of_shown =
            has_caller && is_shown[call_graph_place(graph, edge->caller)] &&
            query_visibility(query, graph->trace, trace_function(graph->trace, edge->callee)) ==
                VISIBILITY_SHOWN;

        if (!is_shown[call_graph_place(graph, edge->callee)] && !is_out_of_shown)
            continue;
        if (has_caller)
            cells_function(table, graph->trace, trace_function(graph->trace, edge->caller));
        else
            cells_null(table, FUNCTION_COLUMNS);
        cells_function(table, graph->trace, trace_function(graph->trace, edge->callee));
        write_edge_sums(table, graph, edge->callee, &edge->packed);

        struct profile_sums sums = packed_sums_get(&edge->packed);

        table_integer(table, (int64_t)sums.counted.calls);
        cells_sampled(table, &sums);
    }
}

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
static bool sum_matches(const struct call_tree *tree, const struct shown_matches *subjects,
                        struct profile_sums *sums)
{
    struct choice choice = choice_of_shown(tree->trace, subjects);
    struct call_node root = call_tree_node(tree, 0);
    bool is_found = false;

    for (uint32_t i = 1; i < tree->count; i++) {
        struct call_node node;

        call_tree_read(tree, i, &node);
        if (choice_has(&choice, node.function)) {
            is_found = true;
            sums->calls += node.calls;
            duration_add(&sums->total, node.outermost);
        }
    }
    choice_deinit(&choice);
    sums->total.wall_ns = MIN(sums->total.wall_ns, call_node_weight_ns(&root));
    return is_found;
}

bool tree_has_match(const struct call_tree *tree, const struct shown_matches *subjects)
{
    return sum_matches(tree, subjects, &(struct profile_sums){0});
}

bool graph_has_match(const struct call_graph *graph, const struct shown_matches *subjects)
{
    struct choice choice = choice_of_shown(graph->trace, subjects);
    bool is_found = false;

    for (guint i = 0; i < graph->functions->len && !is_found; i++)
        is_found =
            choice_has(&choice, g_array_index(graph->functions, struct graph_function, i).function);
    choice_deinit(&choice);
    return is_found;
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

    sum_matches(tree, &view->subjects, &whole);
    note_idle_threads(table, &tree->summary);

    struct prune_limits limits = choose_limits(view, tree->trace, whole);
    if (view->subjects.pattern) {
        g_autoptr(CallTree) inverted =
            call_tree_invert(tree, choice_of_shown(tree->trace, &view->subjects), limits);

        table_note(table, "Each row has the calls and time of %s that came by that path.",
                   view->subjects.pattern);
        tree_write(table, inverted);
        if (view->min_percent > 0)
            table_note(table, "Any path below %g%% of them is not shown; --all shows it.",
                       view->min_percent);
        return;
    }
    /* Prune by depth first, so that only the paths that are too small are counted. */
    if (limits.depth > 0)
        call_tree_prune(tree, (struct prune_limits){.depth = limits.depth});

    uint32_t left_out = call_tree_prune(tree, limits);
    tree_write(table, tree);
    note_left_out(table, view, left_out, "path", "paths");
}

void graph_view_write(struct table *table, const struct call_graph *graph,
                      const struct tree_view *view)
{
    struct profile_sums whole = {0};
    struct choice choice = choice_of_shown(graph->trace, &view->subjects);
    g_autofree bool *is_shown = g_new0(bool, graph->functions->len + 1);
    const struct graph_function *entries = (const void *)graph->functions->data;
    guint left_out = 0;

    for (guint i = 0; i < graph->functions->len; i++) {
        if (query_visibility(view->subjects.query, graph->trace,
                             trace_function(graph->trace, entries[i].function)) != VISIBILITY_SHOWN)
            continue;

        struct profile_sums sums = packed_sums_get(&entries[i].packed);

        whole.calls += sums.calls;
        duration_add(&whole.total, sums.self);
        whole.idle_total_ns += sums.idle_self_ns;
    }

    struct prune_limits limits = view->subjects.pattern ? (struct prune_limits){0}
                                                        : choose_limits(view, graph->trace, whole);

    for (guint i = 0; i < graph->functions->len; i++) {
        if (!choice_has(&choice, entries[i].function))
            continue;

        struct profile_sums sums = packed_sums_get(&entries[i].packed);

        is_shown[i] = sums.total.wall_ns >= limits.total_ns && sums.calls >= limits.calls;
        left_out += !is_shown[i];
    }
    choice_deinit(&choice);

    note_idle_threads(table, &graph->summary);
    table_fields(table, summary_json(graph->trace, &graph->summary));
    if (format_is_for_people(view->format))
        write_entries(table, graph, is_shown);
    else
        write_edges(table, graph, view->subjects.query, is_shown);
    notices_explain_marks_of_paths(table, graph->trace, graph->summary.is_divided);
    note_left_out(table, view, left_out, "function", "functions");
}
