/* Callgrind's text format. A function's costs and calls are given at the line that defines it.
 *
 * Viewers compute a function's inclusive cost as the sum of the calls into it. The call graph's
 * edges count only outermost calls, so that sum is right under recursion. An artificial root
 * function calls the functions that have no traced caller, so the sum is right for those too. */
#include "analysis/paths/call_graph.h"
#include "output/export/export.h"
#include "output/export/labels.h"

#include <inttypes.h>

#define UNKNOWN "???"

enum table { TABLE_OBJECTS, TABLE_FILES, TABLE_FUNCTIONS, TABLES };

static const char *const event_names[WEIGHTS] = {"Wall", "Cpu", "Wait", "Calls"};

struct callgrind {
    const struct export_job *job;
    char **labels;
    GHashTable *numbers[TABLES]; /* From each name written so far to its number. */
    enum weight events[WEIGHTS];
    size_t event_count;
};

/* The format compresses names: "(7) name" defines a number, and "(7)" alone refers to it. */
static void write_name(struct callgrind *out, const char *key, enum table table, const char *name)
{
    GHashTable *numbers = out->numbers[table];
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));

    if (number != 0) {
        fprintf(out->job->stream, "%s=(%u)\n", key, number);
        return;
    }

    g_autofree char *printable = text_printable(name);
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
    /* A name that is only spaces would look like a reference, not a definition. */
    fprintf(out->job->stream, "%s=(%u) %s\n", key, number,
            *g_strchug(printable) ? printable : UNKNOWN);
}

/* Writes the function's object, file and name, and returns its source line. */
static int write_function(struct callgrind *out, uint32_t id, bool is_callee)
{
    const struct function *function = trace_function(out->job->trace, id);
    struct source_line source = function_source(out->job->trace, function);

    write_name(out, is_callee ? "cob" : "ob", TABLE_OBJECTS,
               function->module ? function->module->path : UNKNOWN);
    write_name(out, is_callee ? "cfi" : "fl", TABLE_FILES, source.file ? source.file : UNKNOWN);
    write_name(out, is_callee ? "cfn" : "fn", TABLE_FUNCTIONS, out->labels[id]);
    return source.line;
}

static void write_costs(struct callgrind *out, struct duration time, uint64_t calls)
{
    for (size_t i = 0; i < out->event_count; i++)
        fprintf(out->job->stream, " %" PRId64, weight_value(out->events[i], time, calls));
    fputc('\n', out->job->stream);
}

static int begin_function(struct callgrind *out, uint32_t function, struct profile_sums sums)
{
    fputc('\n', out->job->stream);

    int line = write_function(out, function, false);
    fprintf(out->job->stream, "%d", line);
    write_costs(out, sums.self, sums.calls);
    return line;
}

static void write_call(struct callgrind *out, const struct call_edge *edge, int caller_line)
{
    int callee_line = write_function(out, edge->callee, true);
    struct profile_sums sums = packed_sums_get(&edge->packed);

    /* A call that began before the range, or that only samples have seen, is not counted. But the
     * format forbids a count of 0. */
    fprintf(out->job->stream, "calls=%" PRIu64 " %d\n%d", MAX(sums.calls, 1), callee_line,
            caller_line);
    write_costs(out, sums.total, sums.calls);
}

static void write_header(struct callgrind *out, struct profile_sums all)
{
    const struct process *process = export_main_process(out->job->trace);
    g_autofree char *program = text_printable(process ? process->program : UNKNOWN);

    fprintf(out->job->stream,
            "# callgrind format\nversion: 1\ncreator: dwell " DWELL_VERSION "\n"
            "pid: %u\ncmd: %s\npositions: line\n",
            process ? process->facts.pid : 0, program);
    for (guint i = 0; i < out->job->notices->len; i++)
        fprintf(out->job->stream, "desc: Notice: %s\n", (const char *)out->job->notices->pdata[i]);
    for (size_t i = 0; i < out->event_count; i++)
        fprintf(out->job->stream, "event: %s : %s%s\n", event_names[out->events[i]],
                weight_titles[out->events[i]], out->events[i] == WEIGHT_CALLS ? "" : " in ns");
    fputs("events:", out->job->stream);
    for (size_t i = 0; i < out->event_count; i++)
        fprintf(out->job->stream, " %s", event_names[out->events[i]]);
    fputs("\nsummary:", out->job->stream);
    write_costs(out, all.self, all.calls);
}

static void write_graph(struct callgrind *out, const struct call_graph *graph)
{
    const struct graph_function *functions = (const void *)graph->functions->data;

    write_header(out, graph->all);
    begin_function(out, FUNCTION_ROOT, (struct profile_sums){0});
    for (guint i = 0; i < graph->edges->len; i++) {
        const struct call_edge *edge = &g_array_index(graph->edges, struct call_edge, i);

        if (edge->caller == FUNCTION_ROOT)
            write_call(out, edge, 0);
    }
    for (guint i = 0; i < graph->functions->len; i++) {
        int line =
            begin_function(out, functions[i].function, packed_sums_get(&functions[i].packed));

        for (guint k = 0; k < functions[i].callees.count; k++)
            write_call(out, functions[i].callees.edges[k], line);
    }
    fputs("\ntotals:", out->job->stream);
    write_costs(out, graph->all.self, graph->all.calls);
}

void export_callgrind(struct export_job *job)
{
    g_autoptr(CallGraph) graph = call_graph_create(job->trace, NULL, job->query);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);
    struct callgrind out = {.job = job, .labels = labels};

    export_add_notices(job, graph->summary);
    /* Viewers sort by the first event. A count of calls has no inclusive value, so it is written
     * only if --metric asks for it. */
    out.events[out.event_count++] = job->weight;
    for (enum weight weight = 0; weight < WEIGHT_CALLS; weight++) {
        if (weight != job->weight && weight_is_recorded(weight, job->trace))
            out.events[out.event_count++] = weight;
    }
    for (enum table table = 0; table < TABLES; table++)
        out.numbers[table] = g_hash_table_new(g_str_hash, g_str_equal);
    write_graph(&out, graph);
    for (enum table table = 0; table < TABLES; table++)
        g_hash_table_unref(out.numbers[table]);
    job->is_empty |= graph->functions->len == 0;
}
