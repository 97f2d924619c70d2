#include "output/export/export.h"

#include "analysis/paths/call_tree_depth.h"
#include "output/notices.h"

enum { STACK_DEPTH_MAX = 500 };

const char *const weight_names[] = {"wall", "cpu", "wait", "calls", NULL};
const char *const weight_titles[] = {"Wall time", "CPU time", "Waiting time", "Calls"};

bool weight_is_recorded(enum weight weight, const struct trace *trace)
{
    if (weight == WEIGHT_CALLS)
        return true;
    return weight == WEIGHT_WALL ? trace_has_wall_time(trace) : trace_has_cpu_time(trace);
}

struct short_text weight_text(enum weight weight, int64_t value)
{
    return weight == WEIGHT_CALLS ? text_count(value) : text_duration(value);
}

struct short_text weight_mark(enum weight weight, const struct profile_sums *sums, bool is_self)
{
    struct duration time = weight_time(weight, is_self ? sums->self : sums->total);
    struct short_text mark = {{0}};

    if (weight != WEIGHT_CALLS)
        mark.text[0] = notices_mark_time(sums, is_self, time);
    if (duration_is_sampled(time))
        g_snprintf(mark.text + 1, sizeof mark.text - 1, " +/- %s",
                   text_duration(duration_error_ns(time)).text);
    return mark;
}

void export_add_notices(struct export_job *job, struct walk_summary summary)
{
    char *samples = notice_of_samples(&summary);

    g_ptr_array_extend_and_steal(job->notices, notices_create(job->trace, &summary));
    if (samples)
        g_ptr_array_add(job->notices, samples);
}

struct call_tree *export_call_tree(struct export_job *job)
{
    g_autoptr(CallTree) tree = call_tree_create(job->trace, NULL, job->query, job->recursion);
    struct call_tree *shallow =
        job->recursion == RECURSION_FOLDED ? NULL : call_tree_limit_depth(tree, STACK_DEPTH_MAX);

    export_add_notices(job, tree->summary);
    job->is_empty |= tree->count == 1;
    if (!shallow)
        return g_steal_pointer(&tree);
    text_list_add(job->notes,
                  "recursion is folded below %d frames; each function keeps its calls and times",
                  STACK_DEPTH_MAX);
    return shallow;
}

int64_t *export_sum_weights(const struct call_tree *tree, enum weight weight)
{
    int64_t *totals = g_new0(int64_t, tree->count);

    for (uint32_t i = tree->count - 1; i > 0; i--) {
        struct call_node node;

        call_tree_read(tree, i, &node);
        totals[i] += weight_value(weight, node.self, node.calls);
        totals[node.parent] += totals[i];
    }
    return totals;
}

const struct process *export_main_process(const struct trace *trace)
{
    if (trace->threads->len > 0)
        return ((const struct thread *)trace->threads->pdata[0])->process;
    return trace->processes->len > 0 ? trace->processes->pdata[0] : NULL;
}

const char *export_title(const struct trace *trace)
{
    const struct process *process = export_main_process(trace);

    return process ? process->name : "(no program)";
}
