/* The data of the page for one trace. The limits keep it small whatever the trace's size. */
#include "analysis/choice.h"
#include "analysis/overview.h"
#include "output/notices.h"
#include "output/page/document.h"
#include "output/page/page.h"
#include "output/page/timeline_data.h"
#include "trace/thread_entry.h"

#include <math.h>

enum { EDGES_MAX = 60000, HISTOGRAM_BARS = 24 };

static const struct graph_function *function_at_rank(const struct call_graph *graph, guint rank)
{
    return &g_array_index(graph->functions, struct graph_function, rank);
}

static void add_flame(json_object *table, struct function_table *functions,
                      const struct call_tree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++) {
        struct call_node node = call_tree_node(tree, i);
        struct profile_sums sums = {.calls = node.calls, .seen = node.seen};

        put_integer(table, "row", function_table_row(functions, node.function));
        put_integer(table, "depth", node.depth);
        put_integer(table, "calls", (int64_t)node.calls);
        put_integer(table, "wall_ns", node.total.wall_ns);
        put_integer(table, "wait_ns", node.total.wait_ns);
        put_integer(table, "error_ns", duration_error_ns(node.total));
        put_integer(table, "counted_calls", (int64_t)node.counted.calls);
        put_integer(table, "lacks_calls", profile_sums_lack_calls(&sums));
        put_integer(table, "inexact_calls", node.has_inexact_calls);
        put_integer(table, "is_sampled", profile_sums_is_sampled(&sums, node.total));
        put_integer(table, "is_recursive", node.is_recursive);
    }
}

/* Adds the edges of the listed functions, and returns how many were left out. */
static guint add_edges(json_object *table, struct function_table *functions)
{
    const GArray *edges = functions->graph->edges;
    struct shown_matches all = {functions->query, NULL};
    struct choice shown = choice_of_shown(functions->graph->trace, &all);
    guint count = 0;

    for (guint i = 0; i < edges->len; i++) {
        const struct call_edge *edge = &g_array_index(edges, struct call_edge, i);

        if (!(choice_has(&shown, edge->callee) || choice_has(&shown, edge->caller)) ||
            ++count > EDGES_MAX)
            continue;

        struct profile_sums sums = packed_sums_get(&edge->packed);

        put_integer(table, "caller", function_table_row(functions, edge->caller));
        put_integer(table, "callee", function_table_row(functions, edge->callee));
        put_integer(table, "calls", (int64_t)sums.calls);
        put_integer(table, "wall_ns", sums.total.wall_ns);
        put_integer(table, "wait_ns", sums.total.wait_ns);
        put_integer(table, "lacks_calls", profile_sums_lack_calls(&sums));
        put_integer(table, "inexact_calls", sums.has_inexact_calls);
        put_integer(table, "is_sampled", profile_sums_is_sampled(&sums, sums.total));
    }
    choice_deinit(&shown);
    return count - MIN(count, EDGES_MAX);
}

/* Counts the calls in bars on a logarithmic scale, from the shortest call to the longest. One clock
 * tick is added to every duration, because many are 0, which has no logarithm. */
static json_object *histogram_json(const struct function_durations *durations)
{
    double low = (double)(durations->min_ns + DWELL_TICK_NS);
    double width = log((double)(durations->max_ns + DWELL_TICK_NS) / low) / HISTOGRAM_BARS;
    json_object *bars = json_object_new_array_ext(HISTOGRAM_BARS);
    int64_t calls[HISTOGRAM_BARS] = {0};

    for (size_t i = 0; i < durations->bucket_count; i++) {
        const struct duration_bucket *bucket = &durations->buckets[i];
        double middle = ((double)bucket->low_ns + (double)bucket->high_ns) / 2 + DWELL_TICK_NS;
        double bar = width > 0 ? log(middle / low) / width : 0;

        calls[(int)CLAMP(bar, 0, HISTOGRAM_BARS - 1)] += (int64_t)bucket->calls;
    }
    for (int bar = 0; bar < (width > 0 ? HISTOGRAM_BARS : 1); bar++)
        json_object_array_add(bars, json_object_new_int64(calls[bar]));
    return bars;
}

static void add_slowest(json_object *table, const struct trace *trace, int64_t row,
                        const GArray *calls)
{
    for (guint i = 0; calls && i < calls->len; i++) {
        const struct whole_call *call = &g_array_index(calls, struct whole_call, i);

        put_integer(table, "row", row);
        put_integer(table, "thread", call->thread->index);
        put_integer(table, "start_ns", call->span.start_ns);
        put_integer(table, "length_ns", call->span.end_ns - call->span.start_ns);
        put_integer(table, "depth", call->depth - 1);
        put_integer(table, "cuts", whole_call_is_finished(call) ? 0 : SLICE_LACKS_END);
        put_integer(table, "wall_ns", call->total.wall_ns);
        put_integer(table, "wait_ns", call->total.wait_ns);
        put_values(table, trace, values_of(call->values));
    }
}

static void add_durations(json_object *data, struct function_table *functions,
                          const struct overview *overview)
{
    json_object *table = json_add_object(data, "durations");
    json_object *slowest = json_add_object(data, "slowest");
    const struct call_graph *graph = overview->graph;
    guint count = trace_has_wall_time(graph->trace) ? graph->functions->len : 0;

    for (guint i = 0; i < MIN(count, DETAILED_FUNCTIONS_MAX); i++) {
        uint32_t function = function_at_rank(graph, i)->function;
        const struct function_durations *durations = durations_of(overview->durations, function);

        if (!durations || durations->calls == 0)
            continue;
        put_integer(table, "row", function_table_row(functions, function));
        put_integer(table, "min_ns", durations->min_ns);
        put_integer(table, "median_ns", durations_percentile_ns(durations, 0.5));
        put_integer(table, "p99_ns", durations_percentile_ns(durations, 0.99));
        put_integer(table, "max_ns", durations->max_ns);
        put_json(table, "bars", histogram_json(durations));
        add_slowest(slowest, graph->trace, function_table_row(functions, function),
                    durations->slowest);
    }
    json_add_integer(data, "detailed_functions", DETAILED_FUNCTIONS_MAX);
    json_add_integer(data, "tick_ns", DWELL_TICK_NS);
}

static guint count_omitted(const struct call_graph *graph, const struct function_table *functions)
{
    guint count = 0;

    for (guint i = PAGE_FUNCTIONS_MAX; i < graph->functions->len; i++)
        count += functions->rows[function_at_rank(graph, i)->function] == 0;
    return count;
}

json_object *page_trace_data(struct trace *trace, const struct query *query)
{
    /* The lanes need these. Their walk comes first, so that its memory is free again. */
    trace_find_thread_entries(trace);

    g_autoptr(Overview) overview = overview_create(trace, query);
    const struct call_graph *graph = overview->graph;
    struct query with_callers = query_with_callers(query);
    g_autoptr(CallGraph) unfiltered =
        query->functions || query->modules ? call_graph_create(trace, NULL, &with_callers) : NULL;
    g_autofree uint32_t *rows = g_new0(uint32_t, trace_function_count(trace));
    g_autofree char *idle_notice = notice_of_idle_threads(&graph->summary, NULL);
    g_autofree char *samples_notice = notice_of_samples(&graph->summary);
    g_autofree char *unsplit_notice = notice_of_unsplit_waits(&graph->summary);
    json_object *data = json_object_new_object();
    struct function_table functions = {.graph = unfiltered ? unfiltered : graph,
                                       .query = query,
                                       .table = json_add_object(data, "functions"),
                                       .rows = rows};

    for (guint i = 0; i < MIN(graph->functions->len, PAGE_FUNCTIONS_MAX); i++)
        function_table_row(&functions, function_at_rank(graph, i)->function);
    add_flame(json_add_object(data, "top_down"), &functions, overview->tree);
    add_flame(json_add_object(data, "bottom_up"), &functions, overview->inverted);
    add_durations(data, &functions, overview);
    timeline_data_add(data, &functions, overview->timeline);
    document_add_command(data, trace, query);
    json_add_integer(data, "omitted_edges", add_edges(json_add_object(data, "edges"), &functions));
    json_add_integer(data, "omitted_paths", overview->omitted_paths);
    json_add_integer(data, "omitted_functions", count_omitted(graph, &functions));
    json_add_integer(data, "calls", (int64_t)graph->all.calls);
    json_object_object_add(data, "facts", document_facts(trace, &graph->summary));
    json_add_text(data, "idle_notice", idle_notice);
    json_add_text(data, "samples_notice", samples_notice);
    json_add_text(data, "unsplit_notice", unsplit_notice);
    json_add_boolean(data, "is_divided", graph->summary.is_divided);
    return data;
}

void page_write_trace(FILE *stream, struct trace *trace, const struct query *query)
{
    document_write(stream, page_trace_data(trace, query), query);
}
