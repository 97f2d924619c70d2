/* The call graph for Graphviz, pruned to its heaviest functions and calls. */
#include "analysis/paths/call_graph.h"
#include "common/base/compare.h"
#include "output/export/export.h"
#include "output/export/labels.h"
#include "output/notices.h"
#include "output/text_shorten.h"

#include <math.h>

/* Edges are limited because Graphviz takes minutes to lay out a dense graph. */
enum { EDGES_PER_FUNCTION = 2, NAME_COLUMNS_MAX = 60 };

struct dot {
    struct export_job *job;
    char **labels;
    uint32_t *numbers; /* By function: the number of its node, or 0 if it is pruned. */
    double whole;      /* The denominator of shares. */
};

/* The weight to rank by. Self time counts too, because an edge that only re-enters a running
 * function has no total time. */
static int64_t weigh(enum weight weight, const struct packed_sums *packed)
{
    struct profile_sums sums = packed_sums_get(packed);

    return MAX(weight_value(weight, sums.total, sums.calls),
               weight_value(weight, sums.self, sums.calls));
}

static int compare_functions(const void *a, const void *b, void *data)
{
    const struct graph_function *const *left = a, *const *right = b;
    enum weight weight = *(const enum weight *)data;

    return COMPARE(weigh(weight, &(*right)->packed), weigh(weight, &(*left)->packed));
}

static int compare_edges(const void *a, const void *b, void *data)
{
    const struct call_edge *const *left = a, *const *right = b;
    enum weight weight = *(const enum weight *)data;

    return COMPARE(weigh(weight, &(*right)->packed), weigh(weight, &(*left)->packed));
}

/* Writes text for a quoted label, in which Graphviz expands backslashes and entities. */
static void write_text(FILE *stream, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_autofree char *shortened = text_shorten(printable, NAME_COLUMNS_MAX);

    for (const char *next = shortened; *next; next++) {
        if (*next == '"' || *next == '\\')
            fputc('\\', stream);
        fputc(*next, stream);
        if (*next == '&')
            fputs("amp;", stream);
    }
}

/* Shares of wall time leave out the waiting of idle threads. */
static double share(const struct dot *dot, int64_t value, int64_t idle_ns)
{
    return (double)(value - (dot->job->weight == WEIGHT_WALL ? idle_ns : 0)) / dot->whole;
}

static struct short_text describe_calls(const struct profile_sums *sums)
{
    return profile_sums_lack_calls(sums) ? (struct short_text){"sampled"}
                                         : notices_text_calls(sums->calls, sums->has_inexact_calls);
}

static void write_node(const struct dot *dot, const struct graph_function *node)
{
    const struct function *function = trace_function(dot->job->trace, node->function);
    enum weight weight = dot->job->weight;
    struct profile_sums sums = packed_sums_get(&node->packed);
    int64_t self = weight_value(weight, sums.self, sums.calls);
    int64_t total = weight_value(weight, sums.total, sums.calls);
    double heat = sqrt(MIN(share(dot, self, sums.idle_self_ns), 1));
    FILE *stream = dot->job->stream;

    fprintf(stream, "  n%u [label=\"", dot->numbers[node->function]);
    write_text(stream, dot->labels[node->function]);
    if (function->kind == FUNCTION_UNWOUND) {
        fputs("\", style=\"rounded,dashed\"];\n", stream);
        return;
    }
    if (weight != WEIGHT_CALLS)
        fprintf(stream, "\\ntotal %s%s (%s)\\nself %s%s (%s)", text_duration(total).text,
                weight_mark(weight, &sums, false).text,
                text_percent(share(dot, total, sums.idle_total_ns)).text, text_duration(self).text,
                weight_mark(weight, &sums, true).text,
                text_percent(share(dot, self, sums.idle_self_ns)).text);
    fprintf(stream, "\\n%s\", fillcolor=\"#ff%02x%02x\", fontsize=%d];\n",
            describe_calls(&sums).text, (int)(250 - 140 * heat), (int)(240 - 180 * heat),
            (int)(10 + 8 * heat));
}

static void write_edge(const struct dot *dot, const struct call_edge *edge)
{
    enum weight weight = dot->job->weight;
    struct profile_sums sums = packed_sums_get(&edge->packed);
    int64_t total = weight_value(weight, sums.total, sums.calls);
    FILE *stream = dot->job->stream;

    fprintf(stream, "  n%u -> n%u [label=\" %s", dot->numbers[edge->caller],
            dot->numbers[edge->callee], describe_calls(&sums).text);
    if (weight != WEIGHT_CALLS && total > 0)
        fprintf(stream, "\\n %s%s", text_duration(total).text,
                weight_mark(weight, &sums, false).text);
    fprintf(stream, "\", penwidth=%d];\n",
            (int)(1 + 4 * MIN(share(dot, total, sums.idle_total_ns), 1)));
}

/* Writes the heaviest edges between the nodes, and always the edge from each function's heaviest
 * caller. Returns how many edges were left out. */
static guint write_edges(const struct dot *dot, const struct call_graph *graph, guint nodes)
{
    g_autoptr(GPtrArray) edges = g_ptr_array_new();
    g_autofree bool *has_caller = g_new0(bool, nodes + 1);
    guint omitted = 0;

    for (guint i = 0; i < graph->edges->len; i++) {
        struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);

        if (dot->numbers[edge->caller] && dot->numbers[edge->callee])
            g_ptr_array_add(edges, edge);
    }
    g_ptr_array_sort_with_data(edges, compare_edges, &dot->job->weight);
    for (guint i = 0; i < edges->len; i++) {
        const struct call_edge *edge = edges->pdata[i];
        bool *is_called = &has_caller[dot->numbers[edge->callee]];

        if (dot->job->limit == 0 || i / EDGES_PER_FUNCTION < (guint)dot->job->limit || !*is_called)
            write_edge(dot, edge);
        else
            omitted++;
        *is_called |= edge->caller != edge->callee;
    }
    return omitted;
}

static void write_header(const struct export_job *job, guint nodes, guint functions)
{
    g_auto(GStrv) notices = notices_wrap(job->notices, NAME_COLUMNS_MAX);

    fputs("digraph dwell {\n  graph [fontname=\"sans-serif\", labelloc=t, label=\"", job->stream);
    write_text(job->stream, export_title(job->trace));
    for (char **line = notices; *line; line++) {
        fputs("\\n", job->stream);
        write_text(job->stream, *line);
    }
    fprintf(job->stream,
            "\\n%s, %s of %s functions\"];\n"
            "  node [fontname=\"sans-serif\", fontsize=10, shape=box, style=\"rounded,filled\", "
            "color=\"#8a8178\"];\n"
            "  edge [fontname=\"sans-serif\", fontsize=9, color=\"#8a8178\"];\n",
            weight_titles[job->weight], text_count(nodes).text, text_count(functions).text);
}

void export_dot(struct export_job *job)
{
    g_autoptr(CallGraph) graph = call_graph_create(job->trace, NULL, job->query);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);
    g_autofree uint32_t *numbers = g_new0(uint32_t, trace_function_count(job->trace));
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    guint count = graph->functions->len;
    guint nodes = job->limit > 0 ? MIN(count, (guint)job->limit) : count;

    for (guint i = 0; i < count; i++)
        g_ptr_array_add(functions, &g_array_index(graph->functions, struct graph_function, i));
    g_ptr_array_sort_with_data(functions, compare_functions, &job->weight);

    int64_t whole = job->weight == WEIGHT_CALLS ? (int64_t)graph->all.calls
                    : job->weight == WEIGHT_CPU ? graph->summary.cpu_ns
                                                : graph->summary.share_base_ns;
    struct dot dot = {job, labels, numbers, (double)MAX(whole, 1)};

    export_add_notices(job, graph->summary);
    write_header(job, nodes, count);
    for (guint i = 0; i < nodes; i++) {
        const struct graph_function *node = functions->pdata[i];

        numbers[node->function] = i + 1;
        write_node(&dot, node);
    }

    guint omitted_edges = write_edges(&dot, graph, nodes);
    fputs("}\n", job->stream);
    job->is_empty |= count == 0;
    if (nodes < count)
        text_list_add(job->notes, "kept the %s heaviest of %s functions; --limit 0 keeps all",
                      text_count(nodes).text, text_count(count).text);
    if (omitted_edges > 0)
        text_list_add(job->notes,
                      "left out the lightest %s of the arrows between the functions shown",
                      text_count(omitted_edges).text);
}
