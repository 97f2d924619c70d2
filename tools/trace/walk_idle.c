#include "trace/walk_idle.h"

#include "trace/walk_parallel.h"

enum {
    /* A thread is idle if it waits this many times as long as it runs, */
    WAIT_FACTOR = 50,
    /* and waits at least this long, or is still waiting when its recording ends, */
    WAIT_NS_MIN = 50000000,
    /* and another thread of its run works this many times as long as it does. */
    WORK_FACTOR = 10,
    /* Any thread counts as doing this much work, which is about what starting it takes. */
    WORK_NS_MIN = 100000,
    /* A thread is known to be busy without a walk if its hooks, at about this cost each, fill a
     * tenth of its life. */
    HOOK_NS = 10,
    BUSY_FACTOR = 10,
};

static int64_t length_ns(const struct task *task, struct span range)
{
    return MIN(task->thread->span.end_ns, range.end_ns) -
           MAX(task->thread->span.start_ns, range.start_ns);
}

static int64_t estimate_hooks_ns(const struct task *task)
{
    int64_t steps = 0;

    for (guint i = task->first; i < task->end; i++)
        steps += g_array_index(task->thread->blocks, struct block_entry, i).steps;
    return steps * HOOK_NS;
}

static void note_work(int64_t *most_work_ns, const struct task *task, int64_t work_ns)
{
    int64_t *most_ns = &most_work_ns[task->thread->process->run->index];

    *most_ns = MAX(*most_ns, work_ns);
}

bool *tasks_find_idle_threads(const GArray *tasks, struct trace *trace, const struct query *query)
{
    bool *is_idle = g_new0(bool, trace->threads->len + 1);
    g_autofree int64_t *most_work_ns = g_new0(int64_t, trace->runs->len + 1);
    g_autoptr(GArray) quiet = g_array_new(FALSE, FALSE, sizeof(struct task));
    const struct query whole = {.range = query->range};

    if (tasks->len < 2 || !trace_has_cpu_time(trace))
        return is_idle;
    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        int64_t life_ns = length_ns(task, query_range(query, trace));
        int64_t hooks_ns = estimate_hooks_ns(task);

        if (hooks_ns < life_ns / BUSY_FACTOR)
            g_array_append_val(quiet, *task);
        else
            note_work(most_work_ns, task, MIN(hooks_ns, life_ns));
    }
    tasks_run(quiet, trace, &whole, &tasks_null_visitor, NULL, NULL, NULL);
    for (guint i = 0; i < quiet->len; i++) {
        const struct task *task = &g_array_index(quiet, struct task, i);

        note_work(most_work_ns, task, duration_cpu_ns(task->sums.traced) + task->sums.hooks_ns);
    }
    for (guint i = 0; i < quiet->len; i++) {
        const struct task *task = &g_array_index(quiet, struct task, i);
        int64_t wait_ns = task->sums.traced.wait_ns, work_ns = duration_cpu_ns(task->sums.traced);

        is_idle[task->thread->index] =
            (wait_ns >= WAIT_NS_MIN || task->sums.is_unfinished) &&
            work_ns < wait_ns / WAIT_FACTOR &&
            MAX(work_ns, WORK_NS_MIN) <
                most_work_ns[task->thread->process->run->index] / WORK_FACTOR;
    }
    return is_idle;
}
