#include "output/tree_table.h"

#include "analysis/choice.h"
#include "output/cells.h"
#include "output/notices.h"
#include "output/profile_json.h"

static void write_node(struct table *table, const struct call_tree *tree, uint32_t index)
{
    const struct call_node *node = &tree->nodes[index];
    const struct function *function = trace_function(tree->trace, node->function);
    struct profile_sums sums = {.calls = node->calls,
                                .self = node->self,
                                .total = node->total,
                                .idle_total_ns = MIN(node->idle_ns, node->total.wait_ns)};
    bool is_untimed = function->kind == FUNCTION_UNWOUND;
    /* In an inverted tree, a caller's row has the times of the function at the top of its branch,
     * so even an untimed caller has times. */
    const struct profile_sums *known =
        is_untimed && !(tree->is_inverted && node->depth > 1) ? NULL : &sums;
    g_autofree char *name =
        g_strconcat(function_name(tree->trace, function), node->is_recursive ? " (recursive)" : "",
                    node->forked_ns > 0 ? " (forks)" : "", untimed_mark(function), NULL);
    g_autofree char *label = indented_label(name, node->depth);

    table_integer(table, index);
    table_integer(table, node->parent);
    table_integer(table, node->depth);
    cells_function(table, tree->trace, function);
    cells_sums(table, tree->trace, &tree->summary, known);
    table_integer(table, node->is_recursive);
    table_integer(table, is_untimed);
    cells_sums_errors(table, tree->trace, known);
    cell_integer(table, node->forked_ns, trace_has_wall_time(tree->trace));
    table_decorate(table, is_untimed ? STYLE_DIM : STYLE_PLAIN, 0);
    table_text(table, label);
}

void tree_write(struct table *table, const struct call_tree *tree)
{
    table_fields(table, summary_json(tree->trace, &tree->summary));
    table_column(table, "id", NULL, COLUMN_ID);
    table_column(table, "parent", NULL, COLUMN_ID);
    table_column(table, "depth", NULL, COLUMN_ID);
    columns_function(table);
    columns_sums(table, tree->trace);
    table_column(table, "recursive", NULL, COLUMN_BOOLEAN);
    table_column(table, "untimed", NULL, COLUMN_BOOLEAN);
    columns_errors(table);
    table_column(table, "forked_ns", NULL, COLUMN_DURATION);
    table_column(table, NULL, "Function", COLUMN_TEXT);
    for (uint32_t i = 1; i < tree->count; i++)
        write_node(table, tree, i);
    notices_explain_doubt(table);
}

static void write_edge_sums(struct table *table, const struct call_graph *graph, uint32_t callee,
                            const struct profile_sums *sums)
{
    bool is_untimed = trace_function(graph->trace, callee)->kind == FUNCTION_UNWOUND;

    cells_sums(table, graph->trace, &graph->summary, is_untimed ? NULL : sums);
    cells_sums_errors(table, graph->trace, is_untimed ? NULL : sums);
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
    for (guint i = 0; i < entry->callers->len; i++) {
        const struct call_edge *edge = entry->callers->pdata[i];

        write_edge_sums(table, graph, edge->callee, &edge->sums);
        write_label(table, graph, edge->caller, "  from ");
    }
    write_edge_sums(table, graph, entry->function, &entry->sums);
    table_decorate(table, STYLE_BOLD, 0);
    write_label(table, graph, entry->function, "");
    for (guint i = 0; i < entry->callees->len; i++) {
        const struct call_edge *edge = entry->callees->pdata[i];

        write_edge_sums(table, graph, edge->callee, &edge->sums);
        write_label(table, graph, edge->callee, "  calls ");
    }
}

static void write_entries(struct table *table, const struct call_graph *graph, const bool *is_shown)
{
    bool is_first = true;

    columns_sums(table, graph->trace);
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

static void write_edges(struct table *table, const struct call_graph *graph, const bool *is_shown)
{
    table_column(table, "caller", NULL, COLUMN_TEXT);
    table_column(table, "caller_symbol", NULL, COLUMN_TEXT);
    table_column(table, "caller_module", NULL, COLUMN_TEXT);
    columns_function(table);
    columns_sums(table, graph->trace);
    columns_errors(table);
    for (guint i = 0; i < graph->edges->len; i++) {
        const struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);
        bool has_caller = edge->caller != FUNCTION_ROOT;

        if (!is_shown[call_graph_place(graph, edge->callee)] &&
            !(has_caller && is_shown[call_graph_place(graph, edge->caller)]))
            continue;
        if (has_caller)
            cells_function(table, graph->trace, trace_function(graph->trace, edge->caller));
        else
            cells_null(table, FUNCTION_COLUMNS);
        cells_function(table, graph->trace, trace_function(graph->trace, edge->callee));
        write_edge_sums(table, graph, edge->callee, &edge->sums);
    }
}

guint graph_write(struct table *table, enum table_format format, const struct call_graph *graph,
                  struct graph_selection selection)
{
    struct choice choice = choice_by_pattern(graph->trace, selection.pattern);
    g_autofree bool *is_shown = g_new0(bool, graph->functions->len + 1);
    guint left_out = 0;

    for (guint i = 0; i < graph->functions->len; i++) {
        const struct graph_function *entry =
            &g_array_index(graph->functions, struct graph_function, i);

        if (!choice_has(&choice, entry->function))
            continue;
        is_shown[i] = entry->sums.total.wall_ns >= selection.limits.total_ns &&
                      entry->sums.calls >= selection.limits.calls;
        left_out += !is_shown[i];
    }
    choice_deinit(&choice);

    table_fields(table, summary_json(graph->trace, &graph->summary));
    if (format_is_for_people(format))
        write_entries(table, graph, is_shown);
    else
        write_edges(table, graph, is_shown);
    notices_explain_doubt(table);
    return left_out;
}
