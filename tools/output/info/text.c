#include "output/info/text.h"

#include "common/launch/settings.h"
#include "output/info/facts.h"
#include "output/info/patches.h"
#include "output/info/snapshots.h"
#include "output/table.h"
#include "output/text_shorten.h"
#include "trace/thread_entry.h"
#include "trace/values.h"

#include <string.h>

enum { ROWS_SHOWN = 20, LABEL_WIDTH = 10, TREE_DEPTH_SHOWN = 16, FILTER_WIDTH = 250 };
enum { EXCEPTIONS_NAMED = 3 };

struct writer {
    FILE *stream;
    struct trace *trace;
    guint limit; /* How many items of each list are shown. */
};

G_GNUC_PRINTF(3, 4)
static void write_fact(const struct writer *writer, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(text);

    fprintf(writer->stream, "%-*s", LABEL_WIDTH, label);
    text_wrap(writer->stream, printable, LABEL_WIDTH, text_columns(writer->stream));
}

static void write_remainder(const struct writer *writer, guint count, const char *things)
{
    if (count > writer->limit)
        fprintf(writer->stream, "%s more %s; --all lists them.\n",
                text_count(count - writer->limit).text, things);
}

static void write_sentences(const struct writer *writer, const char *label,
                            const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, writer->limit); i++)
        write_fact(writer, label, "%s", (const char *)sentences->pdata[i]);
    write_remainder(writer, sentences->len, "of these");
}

static void write_settings(const struct writer *writer)
{
    const struct trace *trace = writer->trace;
    const struct process *first = trace->processes->len ? trace->processes->pdata[0] : NULL;
    g_autoptr(GPtrArray) options = info_list_options(trace);

    g_ptr_array_add(options, NULL);

    g_autofree char *joined = g_strjoinv(" ", (char **)options->pdata);

    write_fact(writer, "Settings", "--clock=%s%s%s", dwell_clock_names[trace->clock],
               *joined ? " " : "", joined);
    if (first && *first->filters) {
        g_autofree char *printable = text_printable(first->filters);
        g_autofree char *brief = text_shorten(printable, FILTER_WIDTH);

        write_fact(writer, "Filters", "%s", writer->limit == G_MAXUINT ? printable : brief);
    }
    if (trace->has_values) {
        g_autoptr(GPtrArray) missing = variables_explain_missing(writer->trace);

        write_fact(writer, "Values", "%s",
                   "The trace holds the program's own data: arguments and return values");
        write_sentences(writer, "Values", missing);
    }
    if (first)
        write_fact(writer, "Machine", "%s: %s", first->hostname, first->machine);
}

static void write_facts(const struct writer *writer, const struct walk_summary *summary)
{
    const struct trace *trace = writer->trace;
    g_autofree char *lost =
        g_strdup_printf("%s were lost", text_count((int64_t)trace->lost_events).text);
    g_autoptr(GPtrArray) snapshots = info_describe_snapshots(writer->trace, 0, UINT64_MAX);

    write_fact(writer, "Complete", "%s", trace_is_complete(trace) ? "yes" : "no");
    write_sentences(writer, "Problem", trace->problems);
    write_sentences(writer, "Warning", trace->warnings);
    write_sentences(writer, "Snapshot", snapshots);
    write_fact(writer, "Elapsed", "%s", text_duration(summary->elapsed_ns).text);
    write_fact(writer, "Calls", "%s, in %s events; %s", text_count((int64_t)trace->calls).text,
               text_count((int64_t)trace->events).text,
               trace->lost_events         ? lost
               : trace_is_complete(trace) ? "none were lost"
                                          : "there may be more");
    if (trace->counted_calls > 0)
        write_fact(writer, "Counted", "%s of the calls were only counted, and have no events",
                   text_count((int64_t)trace->counted_calls).text);
    write_fact(writer, "Samples", "%s",
               trace->samples > 0 ? text_count((int64_t)trace->samples).text : "none were taken");
    if (trace->calls > trace->counted_calls)
        write_fact(writer, "Size", "%s of events, %.2f bytes a %s",
                   text_size((int64_t)trace->event_bytes).text,
                   (double)trace->event_bytes / (double)(trace->calls - trace->counted_calls),
                   trace->counted_calls > 0 ? "timed call" : "call");
    if (trace->calls > 0 && trace_has_wall_time(trace))
        write_fact(writer, "Overhead", "%s in all; %s took %.1f ns",
                   text_duration(summary->overhead_ns).text,
                   trace_is_only_patched(trace) ? "recording a call's two events"
                                                : "a call's two hooks",
                   (double)summary->cost_ps * 2 / 1000);
    write_settings(writer);
}

static void write_patches(const struct writer *writer)
{
    g_autoptr(GPtrArray) sentences = info_describe_patches(
        writer->trace, writer->limit == G_MAXUINT ? G_MAXUINT : EXCEPTIONS_NAMED);

    for (guint i = 0; i < MIN(sentences->len, writer->limit); i++)
        write_fact(writer, i == 0 ? "Patched" : "", "%s", (const char *)sentences->pdata[i]);
    write_remainder(writer, sentences->len, "lines about patching");
}

struct heading {
    const char *title;
    enum column_type type;
};

/* The last of `headings` must be the only one of type COLUMN_NAME. */
static struct table *begin_list(const struct writer *writer, const struct heading *headings)
{
    struct table *table = table_create(writer->stream, FORMAT_TABLE);

    fputc('\n', writer->stream);
    do
        table_column(table, NULL, headings->title, headings->type);
    while (headings++->type != COLUMN_NAME);
    return table;
}

static void end_list(const struct writer *writer, struct table *table, guint count,
                     const char *things)
{
    table_finish(table);
    table_destroy(table);
    write_remainder(writer, count, things);
}

static void write_runs(const struct writer *writer)
{
    static const struct heading headings[] = {{"Run", COLUMN_ID},
                                              {"Elapsed", COLUMN_DURATION},
                                              {"Left out", COLUMN_DURATION},
                                              {"Processes", COLUMN_COUNT},
                                              {"Started", COLUMN_NAME}};
    const GPtrArray *runs = writer->trace->runs;
    struct table *table = begin_list(writer, headings);

    for (guint i = 0; i < MIN(runs->len, writer->limit); i++) {
        const struct run *run = runs->pdata[i];
        int64_t elapsed_ns = run_elapsed_ns(run, run->span);
        g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(run->realtime_ns / 1000000000);
        g_autofree char *date = start ? g_date_time_format(start, "%F %T %Z") : NULL;

        table_integer(table, i + 1);
        table_integer(table, elapsed_ns);
        table_integer(table, run->span.end_ns - run->span.start_ns - elapsed_ns);
        table_integer(table, run->processes->len);
        table_text(table, date);
    }
    end_list(writer, table, runs->len, "runs");
}

/* A process in the tree of processes. Process i is node i + 1. Node 0 is the root, and as a link
 * means none. */
struct tree_node {
    guint first_child, next_sibling, depth;
};

static struct tree_node *link_processes(const GPtrArray *processes)
{
    struct tree_node *nodes = g_new0(struct tree_node, processes->len + 1);

    for (guint i = processes->len; i > 0; i--) {
        const struct process *parent = ((const struct process *)processes->pdata[i - 1])->parent;
        struct tree_node *above = &nodes[parent ? parent->index + 1 : 0];

        nodes[i].next_sibling = above->first_child;
        above->first_child = i;
    }
    return nodes;
}

static void write_process(struct table *table, const struct process *process, guint depth)
{
    g_autofree char *place = g_strdup_printf("%d on %s", process->facts.rank, process->hostname);
    g_autofree char *name =
        g_strdup_printf("%*s%s", 2 * (int)MIN(depth, TREE_DEPTH_SHOWN), "", process->name);

    table_integer(table, process->facts.pid);
    table_text(table, process->facts.rank >= 0 ? place : NULL);
    table_integer(table, process->span.start_ns);
    table_integer(table, process->span.end_ns - process->span.start_ns);
    table_integer(table, (int64_t)info_count_calls(process));
    table_decorate(table, process->ending == PROCESS_KILLED ? STYLE_RED : STYLE_PLAIN, 0);
    table_text(table, process->ending == PROCESS_RUNNING && process->is_paused
                          ? "paused"
                          : process_ending_names[process->ending]);
    table_text(table, name);
}

static void write_processes(const struct writer *writer)
{
    const GPtrArray *processes = writer->trace->processes;
    g_autofree struct tree_node *nodes = link_processes(processes);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(guint));
    bool has_ranks = false;

    for (guint i = 0; i < processes->len; i++)
        has_ranks |= ((const struct process *)processes->pdata[i])->facts.rank >= 0;

    const struct heading headings[] = {
        {"PID", COLUMN_ID},         {has_ranks ? "Rank" : NULL, COLUMN_TEXT},
        {"Start", COLUMN_DURATION}, {"Lasted", COLUMN_DURATION},
        {"Calls", COLUMN_COUNT},    {"Ending", COLUMN_TEXT},
        {"Process", COLUMN_NAME}};
    struct table *table = begin_list(writer, headings);

    g_array_append_val(pending, nodes[0].first_child);
    for (guint rows = 0; pending->len > 0 && rows < writer->limit;) {
        guint i = g_array_index(pending, guint, pending->len - 1);

        g_array_set_size(pending, pending->len - 1);
        if (i == 0)
            continue;
        write_process(table, processes->pdata[i - 1], nodes[i].depth);
        rows++;
        nodes[nodes[i].next_sibling].depth = nodes[i].depth;
        nodes[nodes[i].first_child].depth = nodes[i].depth + 1;
        g_array_append_val(pending, nodes[i].next_sibling);
        g_array_append_val(pending, nodes[i].first_child);
    }
    end_list(writer, table, processes->len, "processes");
}

static void write_threads(const struct writer *writer)
{
    static const struct heading headings[] = {
        {"PID", COLUMN_ID},          {"TID", COLUMN_ID},      {"Start", COLUMN_DURATION},
        {"Lasted", COLUMN_DURATION}, {"Calls", COLUMN_COUNT}, {"Thread", COLUMN_TEXT},
        {"Entry", COLUMN_NAME}};
    const GPtrArray *threads = writer->trace->threads;
    struct table *table = begin_list(writer, headings);

    for (guint i = 0; i < MIN(threads->len, writer->limit); i++) {
        const struct thread *thread = threads->pdata[i];

        table_integer(table, thread->process->facts.pid);
        table_integer(table, thread->tid);
        table_integer(table, thread->span.start_ns);
        table_integer(table, thread->span.end_ns - thread->span.start_ns);
        table_integer(table, (int64_t)thread->calls);
        table_text(table, thread->name);
        table_text(table, thread_entry(thread));
    }
    end_list(writer, table, threads->len, "threads");
}

static void write_modules(const struct writer *writer)
{
    static const struct heading headings[] = {{"Build", COLUMN_TEXT},
                                              {"Instrumented", COLUMN_BOOLEAN},
                                              {"Patched", COLUMN_BOOLEAN},
                                              {"Module", COLUMN_NAME}};
    const GPtrArray *modules = writer->trace->modules;
    struct table *table = begin_list(writer, headings);
    guint rows = 0;

    for (int is_traced = 1; is_traced >= 0; is_traced--) {
        for (guint i = 0; i < modules->len && rows < writer->limit; i++) {
            const struct module *module = modules->pdata[i];
            g_autofree char *build = g_strndup(module->key, 12);

            if (module_is_traced(module) != is_traced)
                continue;
            table_text(table, build);
            table_integer(table, module->is_instrumented);
            table_integer(table, module->is_patched);
            table_text(table, module->path);
            rows++;
        }
    }
    end_list(writer, table, modules->len, "modules");
}

static void write_frame(const struct writer *writer, uint32_t id, guint repeats)
{
    const struct function *function = trace_function(writer->trace, id);
    struct source_line source = function_source(writer->trace, function);
    g_autoptr(GString) line = g_string_new(function_name(writer->trace, function));
    g_autofree char *file = source.file ? g_path_get_basename(source.file) : NULL;

    if (file)
        g_string_append_printf(line, " (defined at %s:%d)", file, source.line);
    if (repeats > 1)
        g_string_append_printf(line, ", %s times", text_count(repeats).text);

    g_autofree char *printable = text_printable(line->str);

    fprintf(writer->stream, "  %s\n", printable);
}

static void write_stack(const struct writer *writer, const struct thread *thread,
                        const GArray *stack)
{
    const uint32_t *ids = (const uint32_t *)stack->data;
    g_autofree char *name = text_printable(thread->name);
    guint left = stack->len;

    fprintf(writer->stream, "\nFinal stack of thread %u (%s)", thread->tid, name);
    /* A thread keeps its id across an exec, and perhaps its name. */
    if (thread->process->ending == PROCESS_EXECED)
        fprintf(writer->stream, " before the exec at %s",
                text_duration(thread->process->span.end_ns).text);
    fputs(", innermost first:\n", writer->stream);
    for (guint lines = 0; left > 0 && lines < writer->limit; lines++) {
        guint repeats = 1;

        while (repeats < left && ids[left - 1 - repeats] == ids[left - 1])
            repeats++;
        write_frame(writer, ids[left - 1], repeats);
        left -= repeats;
    }
    if (left > 0)
        write_remainder(writer, writer->limit + left, "frames");
}

/* The stacks of processes that were killed or still run come first, since they explain the most. */
static void write_stacks(const struct writer *writer)
{
    const GPtrArray *threads = writer->trace->threads;
    guint count = 0;

    for (int is_unfinished = 1; is_unfinished >= 0; is_unfinished--) {
        for (guint i = 0; i < threads->len; i++) {
            const struct thread *thread = threads->pdata[i];

            if ((thread->process->ending >= PROCESS_KILLED) != is_unfinished)
                continue;

            g_autoptr(GArray) stack = walk_final_stack(writer->trace, thread);

            if (stack->len > 0 && count++ < writer->limit)
                write_stack(writer, thread, stack);
        }
    }
    write_remainder(writer, count, "final stacks");
}

void info_write_text(FILE *stream, const struct profile *profile, bool shows_all)
{
    const struct writer writer = {stream, profile->trace, shows_all ? G_MAXUINT : ROWS_SHOWN};

    write_facts(&writer, &profile->summary);
    write_patches(&writer);
    if (writer.trace->processes->len == 0)
        return;
    write_runs(&writer);
    write_processes(&writer);
    if (writer.trace->threads->len > 0)
        write_threads(&writer);
    write_modules(&writer);
    write_stacks(&writer);
}
