#include "output/page/function_table.h"

#include "analysis/profile.h"
#include "output/notices.h"
#include "symbols/names.h"

static const char *unless_same(const char *text, const char *name)
{
    return g_strcmp0(text, name) == 0 ? NULL : text;
}

void put_identity(json_object *table, struct trace *trace, const struct function *function)
{
    static const char *const kinds[] = {[FUNCTION_INSTRUMENTED] = "function",
                                        [FUNCTION_LIBCALL] = "libcall",
                                        [FUNCTION_REGION] = "region",
                                        [FUNCTION_UNWOUND] = "host",
                                        [FUNCTION_UNKNOWN] = "function"};
    struct source_line source = function_source(trace, function);
    const char *name = function_name(trace, function);
    g_autofree char *full_name = function->has_symbol ? name_full(function->symbol) : NULL;

    put_text(table, "name", name);
    put_text(table, "full_name", unless_same(full_name, name));
    put_text(table, "symbol", unless_same(function->symbol, name));
    put_text(table, "kind", kinds[function->kind]);
    put_text(table, "module", function->module_name);
    put_text(table, "file", source.file);
    put_integer(table, "line", source.line);
}

/* The page takes the rest of the error for that of the CPU time. */
static int64_t waiting_error_ns(struct duration time)
{
    return duration_error_ns(time) - duration_error_ns(duration_cpu(time));
}

void put_sums(json_object *table, const struct profile_sums *sums)
{
    put_integer(table, "calls", (int64_t)sums->calls);
    put_integer(table, "wall_self_ns", sums->self.wall_ns);
    put_integer(table, "wall_total_ns", sums->total.wall_ns);
    put_integer(table, "wait_self_ns", sums->self.wait_ns);
    put_integer(table, "wait_total_ns", sums->total.wait_ns);
    put_integer(table, "error_ns", duration_error_ns(sums->self));
    put_integer(table, "total_error_ns", duration_error_ns(sums->total));
    put_integer(table, "wait_error_ns", waiting_error_ns(sums->self));
    put_integer(table, "wait_total_error_ns", waiting_error_ns(sums->total));
}

static void add_function(struct function_table *functions, uint32_t id)
{
    const struct call_graph *graph = functions->graph;
    struct profile_row row = {
        .function = trace_function(graph->trace, id),
        .sums = packed_sums_get(
            &g_array_index(graph->functions, struct graph_function, call_graph_place(graph, id))
                 .packed)};
    bool is_listed =
        !profile_sums_are_empty(&row.sums) && row.function->kind != FUNCTION_UNWOUND &&
        query_visibility(functions->query, graph->trace, row.function) == VISIBILITY_SHOWN;

    put_identity(functions->table, graph->trace, row.function);
    put_sums(functions->table, &row.sums);
    put_integer(functions->table, "estimated_calls", (int64_t)row.sums.estimated_calls);
    put_integer(functions->table, "counted_calls", (int64_t)row.sums.counted.calls);
    put_integer(functions->table, "holds_counted",
                notices_mark_time(&row.sums, true, row.sums.self) == MARK_HOLDS_COUNTED);
    put_integer(functions->table, "lacks_calls", profile_sums_lack_calls(&row.sums));
    put_integer(functions->table, "inexact_calls", row.sums.has_inexact_calls);
    put_integer(functions->table, "self_sampled",
                profile_sums_is_sampled(&row.sums, row.sums.self));
    put_integer(functions->table, "total_sampled",
                profile_sums_is_sampled(&row.sums, row.sums.total));
    put_integer(functions->table, "runnable_self_ns", duration_runnable_ns(row.sums.self));
    put_integer(functions->table, "runnable_total_ns", duration_runnable_ns(row.sums.total));
    put_integer(functions->table, "idle_self_ns", row.sums.idle_self_ns);
    put_integer(functions->table, "idle_total_ns", row.sums.idle_total_ns);
    put_integer(functions->table, "is_listed", is_listed);
    functions->rows[id] = ++functions->count;
}

int64_t function_table_row(struct function_table *functions, uint32_t function)
{
    if (function != FUNCTION_ROOT && functions->rows[function] == 0)
        add_function(functions, function);
    return (int64_t)functions->rows[function] - 1;
}
