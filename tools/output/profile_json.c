#include "output/profile_json.h"

#include "common/launch/settings.h"
#include "output/notices.h"
#include "trace/thread_entry.h"

static json_object *aliases_json(struct trace *trace, const struct function *function)
{
    json_object *list = json_object_new_array_ext(1);
    struct image *image = function->module && function->kind == FUNCTION_INSTRUMENTED
                              ? module_image(trace, function->module)
                              : NULL;
    g_autofree const char **aliases = image ? image_aliases(image, function->address) : NULL;

    for (const char **alias = aliases; alias && *alias; alias++)
        json_object_array_add(list, text_json(*alias));
    return list;
}

void function_add_json(json_object *object, struct trace *trace, const struct function *function)
{
    struct source_line source = function_source(trace, function);

    json_add_text(object, "name", function_name(trace, function));
    json_add_text(object, "symbol", function->symbol);
    json_add_text(object, "module", function->module_name);
    json_add_text(object, "file", source.file);
    json_add_optional(object, "line", source.line, source.file && source.line > 0);
    json_object_object_add(object, "aliases", aliases_json(trace, function));
}

void duration_add_json(json_object *object, const struct trace *trace, const char *infix,
                       struct duration duration)
{
    g_autofree char *wall = g_strdup_printf("wall%s_ns", infix);
    g_autofree char *cpu = g_strdup_printf("cpu%s_ns", infix);

    json_add_optional(object, g_intern_string(wall), duration.wall_ns, trace_has_wall_time(trace));
    json_add_optional(object, g_intern_string(cpu), duration_cpu_ns(duration),
                      trace_has_cpu_time(trace));
}

void wait_add_json(json_object *object, const struct trace *trace, const char *infix,
                   struct duration duration)
{
    g_autofree char *blocked = g_strdup_printf("blocked%s_ns", infix);
    g_autofree char *runnable = g_strdup_printf("runnable%s_ns", infix);

    json_add_optional(object, g_intern_string(blocked), duration_blocked_ns(duration),
                      trace_splits_waits(trace));
    json_add_optional(object, g_intern_string(runnable), duration_runnable_ns(duration),
                      trace_splits_waits(trace));
}

static void add_identity(json_object *object, struct trace *trace, const struct profile_row *row)
{
    if (row->function) {
        function_add_json(object, trace, row->function);
        return;
    }
    json_add_text(object, "name", row->label);
    if (row->members > 0 && !row->process)
        json_add_integer(object, "processes", row->members);
    if (row->process) {
        json_add_integer(object, "pid", row->process->facts.pid);
        json_add_text(object, "host", row->process->hostname);
        json_add_optional(object, "rank", row->process->facts.rank, row->process->facts.rank >= 0);
    }
    if (row->thread)
        json_add_integer(object, "tid", row->thread->tid);
}

json_object *profile_row_json(const struct profile *profile, const struct profile_row *row)
{
    json_object *object = json_object_new_object();
    const struct profile_sums *sums = &row->sums;
    bool has_wall = trace_has_wall_time(profile->trace);
    bool has_cpu = trace_has_cpu_time(profile->trace);

    add_identity(object, profile->trace, row);
    json_add_optional(object, "calls", (int64_t)sums->calls, !profile_sums_lack_calls(sums));
    json_add_optional(object, "wall_self_ns", sums->self.wall_ns, has_wall);
    json_add_optional(object, "wall_total_ns", sums->total.wall_ns, has_wall);
    json_add_optional(object, "cpu_self_ns", duration_cpu_ns(sums->self), has_cpu);
    json_add_optional(object, "cpu_total_ns", duration_cpu_ns(sums->total), has_cpu);
    json_add_optional(object, "wait_self_ns", sums->self.wait_ns, has_cpu);
    json_add_optional(object, "wait_total_ns", sums->total.wait_ns, has_cpu);
    json_add_optional(object, "error_ns", duration_error_ns(sums->self), has_wall);
    json_add_integer(object, "estimated_calls", (int64_t)sums->estimated_calls);
    json_add_optional(object, "total_error_ns", duration_error_ns(sums->total), has_wall);
    json_add_optional(object, "idle_self_ns", sums->idle_self_ns, has_cpu);
    json_add_optional(object, "idle_total_ns", sums->idle_total_ns, has_cpu);
    json_add_optional(object, "inherited_ns", sums->inherited_ns, has_wall);
    json_add_optional(object, "counted_self_ns", sums->counted.own_ns, has_wall);
    json_add_optional(object, "counted_callees_ns", sums->counted.held_ns, has_wall);
    json_add_boolean(object, "self_sampled", profile_sums_is_sampled(sums, sums->self));
    json_add_boolean(object, "total_sampled", profile_sums_is_sampled(sums, sums->total));
    wait_add_json(object, profile->trace, "_self", sums->self);
    wait_add_json(object, profile->trace, "_total", sums->total);
    if (profile->summary.is_under)
        json_add_boolean(object, "calls_exact", profile_sums_has_exact_calls(sums));
    if (profile->trace->features & DWELL_FEATURE_KEEP_LAST)
        json_add_integer(object, "earlier_calls", (int64_t)sums->earlier_calls);
    if (profile->trace->features & DWELL_FEATURE_USER_SYS) {
        int64_t system_ns = profile_row_system_ns(profile, row);

        json_add_optional(object, "user_self_ns", duration_cpu_ns(sums->self) - system_ns, has_cpu);
        json_add_optional(object, "sys_self_ns", system_ns, has_cpu);
        json_add_optional(object, "ticks", (int64_t)(sums->user_ticks + sums->system_ticks),
                          has_cpu);
    }
    if (row->thread)
        json_add_text(object, "entry", thread_entry(row->thread));
    return object;
}

json_object *summary_json(struct trace *trace, const struct walk_summary *summary)
{
    json_object *object = json_object_new_object();
    g_autoptr(GPtrArray) notices = notices_create(trace, summary);

    json_add_integer(object, "elapsed_ns", summary->elapsed_ns);
    json_add_integer(object, "events", (int64_t)trace->events);
    json_add_integer(object, "lost_events", (int64_t)trace->lost_events);
    json_add_boolean(object, "complete", trace_is_complete(trace));
    json_add_integer(object, "runs", summary->runs);
    json_add_integer(object, "processes", summary->processes);
    json_add_integer(object, "threads", summary->threads);
    json_add_integer(object, "overhead_ns", summary->overhead_ns);
    json_add_integer(object, "share_base_ns", summary->share_base_ns);
    json_add_optional(object, "cpu_share_base_ns", summary->cpu_ns, trace_has_cpu_time(trace));
    json_add_optional(object, "idle_threads", summary->idle_threads, trace_has_cpu_time(trace));
    json_add_optional(object, "unsplit_wait_ns", summary->unsplit_ns, trace_splits_waits(trace));
    json_add_integer(object, "samples", (int64_t)summary->samples);
    json_add_text(object, "clock", dwell_clock_names[trace->clock]);
    json_object_object_add(object, "problems", text_json_list(trace->problems));
    json_object_object_add(object, "warnings", text_json_list(trace->warnings));
    json_object_object_add(object, "notices", text_json_list(notices));
    return object;
}
