#include "output/calls/json.h"

#include "analysis/calls/explanation.h"
#include "output/calls/value_key.h"
#include "output/cells.h"
#include "output/profile_json.h"
#include "output/values.h"
#include "trace/thread_entry.h"

static json_object *clock_json(const struct durations *durations, uint32_t id)
{
    const struct function_durations *sums = durations ? durations_of(durations, id) : NULL;

    if (!sums || sums->calls == 0)
        return NULL;

    json_object *object = json_object_new_object();
    g_autoptr(GArray) histogram = durations_histogram(sums);

    for (int i = 0; i < PERCENTILE_COUNT; i++)
        json_add_integer(object, percentiles[i].key,
                         durations_percentile_ns(sums, percentiles[i].fraction));
    json_add_integer(object, "sum_ns", sums->sum_ns);
    json_add_integer(object, "sum_error_ns", duration_error_ns(durations_sum(sums)));

    json_object *buckets = json_add_list(object, "histogram");
    for (guint i = 0; i < histogram->len; i++) {
        const struct duration_bucket *bucket = &g_array_index(histogram, struct duration_bucket, i);
        json_object *item = json_object_new_object();

        json_add_integer(item, "from_ns", bucket->low_ns);
        json_add_integer(item, "below_ns", bucket->high_ns + 1);
        json_add_integer(item, "calls", (int64_t)bucket->calls);
        json_object_array_add(buckets, item);
    }
    return object;
}

static void add_total(json_object *object, const struct trace *trace, struct duration total)
{
    duration_add_json(object, trace, "", total);
    wait_add_json(object, trace, "", total);
    json_add_integer(object, "total_error_ns", duration_error_ns(total));
}

static void add_values(json_object *object, const struct call_statistics *statistics,
                       const struct whole_call *call)
{
    const struct breakdown *breakdown = call_statistics_breakdown(statistics, call);
    const GPtrArray *names = variable_names_of(statistics->variables, call->function);

    for (guint i = 0; i < names->len; i++) {
        struct value value = breakdown_value(breakdown, names->pdata[i]);

        json_object_object_add(object, value_key(names->pdata[i]), value_json(&value));
    }
}

static json_object *call_json(const struct call_statistics *statistics,
                              const struct invocation *invocation, const struct whole_call *call)
{
    json_object *object = json_object_new_object();
    g_autofree char *time = locating_time_of_day(call, "%Y-%m-%dT%H:%M:%S.%f%:z");
    g_autofree char *replay = locating_replay_command(invocation, statistics->query, call);

    json_add_integer(object, "start_ns", call->span.start_ns);
    json_add_integer(object, "end_ns", call->span.end_ns);
    json_add_text(object, "time_of_day", time);
    json_add_integer(object, "thread", call->thread->tid);
    json_add_text(object, "thread_entry", thread_entry(call->thread));
    json_add_integer(object, "process", call->thread->process->facts.pid);
    add_total(object, statistics->trace, call->total);
    duration_add_json(object, statistics->trace, "_self", call->self);
    json_add_integer(object, "error_ns", duration_error_ns(call->self));
    json_add_boolean(object, "finished", whole_call_is_finished(call));
    json_add_text(object, "replay", replay);
    add_values(object, statistics, call);
    return object;
}

static void add_stack(json_object *frames, const struct call_statistics *statistics,
                      const struct whole_call *call)
{
    g_autoptr(GArray) stack = g_array_copy(call_statistics_breakdown(statistics, call)->callers);

    g_array_append_val(stack, call->function);
    for (guint i = 0; i < stack->len; i++)
        json_object_array_add(frames, text_json(function_name_by_id(
                                          statistics->trace, g_array_index(stack, uint32_t, i))));
}

static void add_callees(json_object *list, const struct call_statistics *statistics,
                        const struct whole_call *call)
{
    const struct breakdown *breakdown = call_statistics_breakdown(statistics, call);
    g_autoptr(GArray) callees = explanation_list_callees(statistics, call);

    for (guint i = 0; i < callees->len; i++) {
        const struct breakdown_node *node =
            breakdown_node(breakdown, g_array_index(callees, uint32_t, i));
        json_object *item = json_object_new_object();

        json_add_text(item, "name", function_name_by_id(statistics->trace, node->function));
        json_add_integer(item, "calls", (int64_t)node->calls);
        add_total(item, statistics->trace, node->measured);
        json_object_array_add(list, item);
    }
}

static void add_part_time(json_object *object, const struct trace *trace, const struct part *part,
                          const struct part_time *time)
{
    json_add_optional(object, "calls", (int64_t)time->calls,
                      part->kind == PART_FUNCTION && !time->lacks_calls);
    add_total(object, trace, time->time);
    json_add_boolean(object, "sampled", duration_is_sampled(time->time));
}

static void add_parts(json_object *object, const struct call_statistics *statistics,
                      const struct whole_call *call)
{
    static const char *const kinds[] = {[PART_FUNCTION] = "function",
                                        [PART_OWN] = "own",
                                        [PART_OTHERS] = "others",
                                        [PART_UNREAD] = "unread"};
    g_autoptr(GArray) parts = explanation_create(statistics, call);
    json_object *path = json_add_list(object, "path"), *list = json_add_list(object, "parts");

    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        const char *name =
            part->function ? function_name_by_id(statistics->trace, part->function) : NULL;
        json_object *item = json_object_new_object();

        if (part->is_dominant && part->kind == PART_FUNCTION)
            json_object_array_add(path, text_json(name));
        json_add_integer(item, "depth", part->depth);
        json_add_text(item, "kind", kinds[part->kind]);
        json_add_text(item, "name", name);
        add_part_time(item, statistics->trace, part, &part->slow);
        if (part->knows_usual)
            add_part_time(json_add_object(item, "usual"), statistics->trace, part, &part->usual);
        else
            json_object_object_add(item, "usual", NULL);
        json_object_array_add(list, item);
    }
}

static void add_marks(json_object *object, const struct breakdown *breakdown)
{
    json_object *list = json_add_list(object, "marks");

    for (guint i = 0; i < breakdown->marks->len; i++) {
        const struct breakdown_mark *mark =
            &g_array_index(breakdown->marks, struct breakdown_mark, i);
        json_object *item = json_object_new_object();

        json_add_integer(item, "time_ns", mark->time_ns);
        json_add_text(item, "text", mark->text);
        json_object_array_add(list, item);
    }
    json_add_integer(object, "mark_count", (int64_t)breakdown->mark_count);
}

static json_object *slow_call_json(const struct call_statistics *statistics,
                                   const struct invocation *invocation,
                                   const struct whole_call *call)
{
    json_object *object = call_json(statistics, invocation, call);

    add_stack(json_add_list(object, "stack"), statistics, call);
    add_callees(json_add_list(object, "callees"), statistics, call);
    add_parts(object, statistics, call);
    add_marks(object, call_statistics_breakdown(statistics, call));
    return object;
}

void calls_write_json(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation)
{
    struct trace *trace = statistics->trace;
    g_autoptr(Table) table = table_create(stream, FORMAT_JSON);

    table_fields(table, summary_json(trace, &statistics->ranked->summary));
    for (guint i = 0; i < statistics->functions->len; i++) {
        uint32_t id = g_array_index(statistics->functions, uint32_t, i);
        const struct function_durations *sums = durations_of(statistics->ranked, id);
        const struct whole_call *usual = call_statistics_usual(statistics, id);
        json_object *row = json_object_new_object();

        function_add_json(row, trace, trace_function(trace, id));
        json_add_integer(row, "calls", (int64_t)(sums->calls + sums->untimed_calls));
        if (statistics->ranked->summary.is_under)
            json_add_boolean(row, "calls_exact",
                             !walk_count_is_inexact(&statistics->ranked->summary, id));
        json_add_integer(row, "untimed_calls", (int64_t)sums->untimed_calls);
        json_add_integer(row, "total_error_ns",
                         duration_error_ns(durations_sum(durations_of(statistics->wall, id))));
        json_object_object_add(row, "wall", clock_json(statistics->wall, id));
        json_object_object_add(row, "cpu", clock_json(statistics->cpu, id));
        json_object_object_add(row, "usual",
                               usual ? call_json(statistics, invocation, usual) : NULL);

        json_object *slowest = json_add_list(row, "slowest");
        for (guint rank = 0; sums->slowest && rank < sums->slowest->len; rank++)
            json_object_array_add(
                slowest, slow_call_json(statistics, invocation,
                                        &g_array_index(sums->slowest, struct whole_call, rank)));
        table_json_row(table, row);
    }
    table_finish(table);
}
