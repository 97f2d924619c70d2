/* The table of functions in the page of one trace. */
#include "output/page/parts.h"

static void add_function(struct roster *roster, uint32_t id)
{
    const struct call_graph *graph = roster->graph;
    struct profile_row row = {
        .function = trace_function(graph->trace, id),
        .sums = g_array_index(graph->functions, struct graph_function, call_graph_place(graph, id))
                    .sums};
    bool is_listed = !profile_sums_are_empty(&row.sums) && row.function->kind != FUNCTION_UNWOUND;

    put_identity(roster->table, graph->trace, row.function);
    put_sums(roster->table, &row.sums);
    put_integer(roster->table, "estimated_calls", (int64_t)row.sums.estimated_calls);
    put_integer(roster->table, "error_ns", duration_error_ns(row.sums.self));
    put_integer(roster->table, "total_error_ns", duration_error_ns(row.sums.total));
    put_integer(roster->table, "wait_error_ns", row.sums.self.wait_error_ns);
    put_integer(roster->table, "wait_total_error_ns", row.sums.total.wait_error_ns);
    put_integer(roster->table, "idle_self_ns", row.sums.idle_self_ns);
    put_integer(roster->table, "idle_total_ns", row.sums.idle_total_ns);
    put_integer(roster->table, "is_listed", is_listed);
    roster->rows[id] = ++roster->count;
}

int64_t roster_row(struct roster *roster, uint32_t function)
{
    if (function != FUNCTION_ROOT && roster->rows[function] == 0)
        add_function(roster, function);
    return (int64_t)roster->rows[function] - 1;
}
