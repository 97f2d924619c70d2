#include "output/info/data.h"

#include "output/info/facts.h"
#include "output/info/patches.h"
#include "output/info/snapshots.h"
#include "output/profile_json.h"
#include "output/table.h"
#include "trace/thread_entry.h"

#include <inttypes.h>

static json_object *span_json(struct span span)
{
    json_object *object = json_object_new_object();

    json_add_integer(object, "start_ns", span.start_ns);
    json_add_integer(object, "end_ns", span.end_ns);
    return object;
}

static json_object *run_json(const struct run *run)
{
    json_object *object = span_json(run->span);
    g_autofree char *number = g_strdup_printf("%" PRIx64, run->number);

    json_add_text(object, "id", number);
    json_add_integer(object, "realtime_ns", run->realtime_ns);
    json_add_integer(object, "elapsed_ns", run_elapsed_ns(run, run->span));
    json_add_integer(object, "processes", run->processes->len);

    json_object *gaps = json_add_list(object, "gaps");
    for (guint i = 0; i < run->gaps->len; i++)
        json_object_array_add(gaps, span_json(g_array_index(run->gaps, struct span, i)));
    return object;
}

static json_object *stack_json(struct trace *trace, const struct thread *thread)
{
    g_autoptr(GArray) stack = walk_final_stack(trace, thread);
    /* A deep stack repeats a few functions, so their frames share one JSON string each. */
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    json_object *list = json_object_new_array_ext((int)stack->len + 1);

    for (guint i = 0; i < stack->len; i++) {
        const struct function *function = trace_function(trace, g_array_index(stack, uint32_t, i));
        json_object *name = json_object_get(g_hash_table_lookup(names, function));

        if (!name) {
            name = text_json(function_name(trace, function));
            g_hash_table_insert(names, (void *)function, name);
        }
        json_object_array_add(list, name);
    }
    return list;
}

static json_object *thread_json(struct trace *trace, const struct thread *thread)
{
    json_object *object = span_json(thread->span);

    json_add_integer(object, "tid", thread->tid);
    json_add_text(object, "name", thread->name);
    json_add_text(object, "entry", thread_entry(thread));
    json_add_integer(object, "calls", (int64_t)thread->calls);
    json_object_object_add(object, "final_stack", stack_json(trace, thread));
    return object;
}

static json_object *process_json(const struct process *process)
{
    json_object *object = span_json(process->span);

    json_add_integer(object, "run", process->run->index + 1);
    json_add_integer(object, "pid", process->facts.pid);
    json_add_integer(object, "parent_pid", process->facts.parent_pid);
    json_add_optional(object, "parent", process->parent ? process->parent->index : 0,
                      process->parent);
    json_add_text(object, "program", process->program);
    json_add_text(object, "host", process->hostname);
    json_add_optional(object, "rank", process->facts.rank, process->facts.rank >= 0);
    json_add_text(object, "machine", process->machine);
    json_add_text(object, "filters", process->filters);
    json_add_text(object, "ending", process_ending_names[process->ending]);
    json_add_boolean(object, "paused", process->ending == PROCESS_RUNNING && process->is_paused);
    json_add_integer(object, "calls", (int64_t)info_count_calls(process));
    json_add_integer(object, "lost_events", (int64_t)process->lost_events);
    return object;
}

static json_object *module_json(struct trace *trace, struct module *module)
{
    json_object *object = json_object_new_object();

    json_add_text(object, "name", module->name);
    json_add_text(object, "path", module->path);
    json_add_text(object, "build", module->key);
    json_add_boolean(object, "instrumented", module->is_instrumented);
    json_object_object_add(object, "patch", info_patch_json(trace, module));
    return object;
}

void info_write_json(FILE *stream, const struct profile *profile)
{
    struct trace *trace = profile->trace;
    g_autoptr(json_object) info = summary_json(trace, &profile->summary);
    g_autoptr(GPtrArray) options = info_list_options(trace);
    /* "runs" and "processes" replace the counts that the summary has under the same keys. */
    json_object *runs = json_add_list(info, "runs"), *processes = json_add_list(info, "processes");
    json_object *modules = json_add_list(info, "modules");

    json_add_integer(info, "calls", (int64_t)trace->calls);
    json_add_integer(info, "counted_calls", (int64_t)trace->counted_calls);
    json_add_integer(info, "samples", (int64_t)trace->samples);
    json_add_integer(info, "event_bytes", (int64_t)trace->event_bytes);
    json_add_integer(info, "hook_cost_ps", profile->summary.cost_ps);
    json_add_boolean(info, "has_values", trace->has_values);
    json_object_object_add(info, "options", text_json_list(options));
    info_add_snapshots_json(info, trace);
    for (guint i = 0; i < trace->runs->len; i++)
        json_object_array_add(runs, run_json(trace->runs->pdata[i]));
    for (guint i = 0; i < trace->modules->len; i++)
        json_object_array_add(modules, module_json(trace, trace->modules->pdata[i]));
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];
        json_object *object = process_json(process), *threads = json_add_list(object, "threads");

        for (guint j = 0; j < process->threads->len; j++)
            json_object_array_add(threads, thread_json(trace, process->threads->pdata[j]));
        json_object_array_add(processes, object);
    }
    fprintf(stream, "%s\n", text_from_json(info));
}

void info_write_csv(FILE *stream, const struct trace *trace)
{
    static const char *const keys[] = {"run",      "host",   "rank", "pid",    "parent_pid",
                                       "program",  "ending", "tid",  "thread", "calls",
                                       "start_ns", "end_ns", "entry"};
    g_autoptr(Table) table = table_create(stream, FORMAT_CSV);

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        table_column(table, keys[i], NULL, COLUMN_TEXT);
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->threads->len == 0)
            table_json_row(table, process_json(process));
        for (guint j = 0; j < process->threads->len; j++) {
            const struct thread *thread = process->threads->pdata[j];
            json_object *row = process_json(process);

            json_add_integer(row, "tid", thread->tid);
            json_add_text(row, "thread", thread->name);
            json_add_integer(row, "calls", (int64_t)thread->calls);
            json_add_integer(row, "start_ns", thread->span.start_ns);
            json_add_integer(row, "end_ns", thread->span.end_ns);
            json_add_text(row, "entry", thread_entry(thread));
            table_json_row(table, row);
        }
    }
    table_finish(table);
}
