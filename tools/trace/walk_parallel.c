/* Spreads a walk over the cores, in stretches of blocks, and sums up what they covered. */
#include "trace/walk_parts.h"

enum {
    BLOCK_WEIGHT = 2000, /* Opening a block takes about as long as this many steps. */
    FRAME_WEIGHT = 32,   /* So does opening and closing a frame where two tasks meet. */
    TASK_WEIGHT_MIN = 250000,
    TASKS_PER_WORKER = 16,
};

struct task {
    const struct thread *thread;
    guint first, end;
    struct stretch_sums sums;
};

struct job {
    struct trace *trace;
    const struct query *query;
    const struct visitor *visitor;
    void *result;
    GArray *tasks;
    guint next_task;
    uint64_t blocks, blocks_done;
    GMutex lock;
};

static uint64_t block_weight(const struct thread *thread, guint block)
{
    return g_array_index(thread->blocks, struct block_entry, block).steps + BLOCK_WEIGHT;
}

static uint64_t cut_weight(const struct thread *thread, guint block)
{
    return (uint64_t)g_array_index(thread->blocks, struct block_entry, block).start_depth *
           FRAME_WEIGHT;
}

/* Returns the weight of all that is selected. */
static uint64_t plan_tasks(struct job *job, const struct run *run, uint64_t task_weight)
{
    uint64_t total = 0;

    g_array_set_size(job->tasks, 0);
    job->blocks = 0;
    for (guint i = 0; i < job->trace->threads->len; i++) {
        struct task task = {.thread = job->trace->threads->pdata[i]};
        guint end;

        if ((run && task.thread->process->run != run) ||
            !query_selects_thread(job->query, task.thread))
            continue;
        for (walk_find_blocks(job->query, task.thread, &task.end, &end); task.end < end;) {
            uint64_t weight = 0;

            for (task.first = task.end;
                 task.end < end && weight < MAX(task_weight, cut_weight(task.thread, task.end));
                 task.end++)
                weight += block_weight(task.thread, task.end);
            g_array_append_val(job->tasks, task);
            job->blocks += task.end - task.first;
            total += weight;
        }
    }
    return total;
}

static void note_progress(struct job *job)
{
    if (!job->query->progress)
        return;
    g_mutex_lock(&job->lock);
    if (++job->blocks_done < job->blocks)
        job->query->progress((double)job->blocks_done / (double)job->blocks);
    g_mutex_unlock(&job->lock);
}

static void *work(void *data)
{
    struct job *job = data;
    void *state = job->visitor->create ? job->visitor->create(job->result) : job->result;
    struct walk *walk = walk_create(job->trace, job->query, job->visitor, state);

    for (guint i; (i = (guint)g_atomic_int_add(&job->next_task, 1)) < job->tasks->len;) {
        struct task *task = &g_array_index(job->tasks, struct task, i);

        walk_start_blocks(walk, task->thread, task->first, task->end);
        while (walk_advance(walk))
            note_progress(job);
        note_progress(job);
        task->sums = walk->rare->sums;
    }
    walk_destroy(walk);
    g_mutex_lock(&job->lock);
    if (job->visitor->merge)
        job->visitor->merge(job->result, state);
    g_mutex_unlock(&job->lock);
    return NULL;
}

/* What the selected threads of one run add up to. They come in order of start. */
struct run_sums {
    int64_t overhead_ns, most_overhead_ns, longest_traced_ns;
    int64_t threads_ns, any_thread_ns, latest_end_ns;
};

static void add_thread(struct run_sums *run, const struct thread *thread, struct stretch_sums sums)
{
    int64_t overhead_ns = MAX(sums.overhead_ns, 0);

    if (thread->process->facts.clock == DWELL_CLOCK_NONE)
        overhead_ns = 0;
    run->overhead_ns += overhead_ns;
    run->most_overhead_ns = MAX(run->most_overhead_ns, overhead_ns);
    run->longest_traced_ns = MAX(run->longest_traced_ns, sums.traced_ns);
    run->threads_ns += thread->span.end_ns - thread->span.start_ns;
    run->any_thread_ns +=
        MAX(thread->span.end_ns - MAX(thread->span.start_ns, run->latest_end_ns), 0);
    run->latest_end_ns = MAX(run->latest_end_ns, thread->span.end_ns);
}

/* Threads that run side by side delay the run only once, and one that waits for a delayed thread
 * keeps that time. */
static int64_t share_base_ns(const struct run_sums *run, int64_t elapsed_ns)
{
    double in_turn = run->threads_ns ? (double)run->any_thread_ns / (double)run->threads_ns : 0;
    int64_t delay_ns = MAX((int64_t)((double)run->overhead_ns * in_turn), run->most_overhead_ns);

    return MAX(elapsed_ns - delay_ns, run->longest_traced_ns);
}

static struct walk_summary summarise(const struct job *job, const struct run *only)
{
    const struct trace *trace = job->trace;
    const struct task *task = (const void *)job->tasks->data;
    g_autofree struct run_sums *runs = g_new0(struct run_sums, trace->runs->len + 1);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    struct stretch_sums all = {0}, thread = {0};
    struct walk_summary summary = {0};

    for (guint i = 0; i < job->tasks->len; i++, task++) {
        thread.overhead_ns += task->sums.overhead_ns;
        thread.traced_ns += task->sums.traced_ns;
        all.steps += task->sums.steps;
        all.cost_ps += task->sums.cost_ps;
        all.cost_error_ps += task->sums.cost_error_ps;
        if (i + 1 < job->tasks->len && task[1].thread == task->thread)
            continue;
        add_thread(&runs[task->thread->process->run->index], task->thread, thread);
        thread = (struct stretch_sums){0};
        summary.threads++;
        summary.processes += g_hash_table_add(processes, task->thread->process);
    }
    for (guint i = 0; i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];
        int64_t elapsed_ns = run_elapsed_ns(run, query_range(job->query, trace));

        if ((only && run != only) || elapsed_ns == 0)
            continue;
        summary.runs++;
        summary.elapsed_ns += elapsed_ns;
        summary.overhead_ns += runs[i].overhead_ns;
        summary.share_base_ns += share_base_ns(&runs[i], elapsed_ns);
    }
    summary.cost_ps = (int64_t)(all.cost_ps / MAX(all.steps, 1));
    summary.cost_error_ps = (int64_t)(all.cost_error_ps / MAX(all.steps, 1));
    return summary;
}

struct walk_summary walk_trace(struct trace *trace, const struct run *run,
                               const struct query *query, const struct visitor *visitor,
                               void *result)
{
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    struct job job = {
        .trace = trace, .query = query, .visitor = visitor, .result = result, .tasks = tasks};
    uint64_t weight = plan_tasks(&job, run, UINT64_MAX);
    uint64_t cores = visitor->create ? g_get_num_processors() : 1;
    uint64_t workers = CLAMP(weight / TASK_WEIGHT_MIN, 1, cores);

    if (workers > 1)
        plan_tasks(&job, run, MAX(weight / (workers * TASKS_PER_WORKER), TASK_WEIGHT_MIN));
    for (uint64_t i = 1; i < workers; i++) {
        GThread *helper = g_thread_try_new("walk", work, &job, NULL);

        if (helper)
            g_ptr_array_add(helpers, helper);
    }
    work(&job);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    if (query->progress)
        query->progress(1);
    return summarise(&job, run);
}
