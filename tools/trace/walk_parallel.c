#include "trace/walk_parallel.h"

#include "trace/walk_loop.h"
#include "trace/walk_thread.h"

/* A weight is an amount of work, counted in steps. */
enum {
    BLOCK_WEIGHT = 2000, /* Opening a block takes about as long as this many steps. */
    FRAME_WEIGHT = 32,   /* Where a thread is cut, each open frame costs this many. */
    TASK_WEIGHT_MIN = 250000,
    TASKS_PER_WORKER = 16,
    /* What samples say of a call depends on its pieces. So a walk that takes samples is cut as if
     * for this many workers, and gives the same result on every machine. */
    SAMPLE_WORKERS = 16,
};

struct job {
    struct trace *trace;
    const struct query *query;
    const struct visitor *visitor;
    void *result;
    const bool *is_idle;
    GArray *tasks;
    guint next_task; /* Atomic. It only hands out indices, and orders nothing. */
    uint64_t blocks, blocks_done;
    GArray *counted_calls;
    GMutex lock; /* Guards blocks_done, counted_calls and the result. */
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

GArray *tasks_plan(const struct trace *trace, const struct run *run, const struct query *query)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(struct task));

    for (guint i = 0; i < trace->threads->len; i++) {
        struct task task = {.thread = trace->threads->pdata[i]};

        if ((run && task.thread->process->run != run) || !query_selects_thread(query, task.thread))
            continue;
        walk_find_blocks(query, task.thread, &task.first, &task.end);
        if (task.first < task.end)
            g_array_append_val(tasks, task);
    }
    return tasks;
}

/* Cuts one task for each thread into the job's tasks, each of about `task_weight`. Returns their
 * total weight. */
static uint64_t cut_tasks(struct job *job, const GArray *threads, uint64_t task_weight)
{
    uint64_t total = 0;

    g_array_set_size(job->tasks, 0);
    job->blocks = 0;
    for (guint i = 0; i < threads->len; i++) {
        const struct task *whole = &g_array_index(threads, struct task, i);

        for (struct task task = {.thread = whole->thread, .end = whole->first};
             task.end < whole->end;) {
            uint64_t weight = 0;

            for (task.first = task.end;
                 task.end < whole->end &&
                 weight < MAX(task_weight, cut_weight(task.thread, task.end));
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

void tasks_add_counted_calls(GArray *sums, const struct walk *walk)
{
    const GArray *more = walk->cold->counted_calls;

    if (!sums)
        return;
    g_array_set_size(sums, MAX(sums->len, more->len));
    for (guint i = 0; i < more->len; i++)
        g_array_index(sums, uint64_t, i) += g_array_index(more, uint64_t, i);
}

static void *work(void *data)
{
    struct job *job = data;
    void *state = job->visitor->create ? job->visitor->create(job->result) : job->result;
    struct walk *walk = walk_create(job->trace, job->query, job->visitor, state);

    for (guint i; (i = (guint)g_atomic_int_add(&job->next_task, 1)) < job->tasks->len;) {
        struct task *task = &g_array_index(job->tasks, struct task, i);

        walk_start_blocks(walk, task->thread, task->first, task->end);
        walk->is_idle = job->is_idle && job->is_idle[task->thread->index];
        while (walk_advance(walk))
            note_progress(job);
        note_progress(job);
        task->sums = walk->cold->sums;
    }
    g_mutex_lock(&job->lock);
    tasks_add_counted_calls(job->counted_calls, walk);
    walk_destroy(walk);
    if (job->visitor->merge)
        job->visitor->merge(job->result, state);
    g_mutex_unlock(&job->lock);
    return NULL;
}

/* Adds the sums of the cut tasks to those of their threads. Both are in the same order. */
static void gather_sums(GArray *threads, const GArray *tasks)
{
    struct task *whole = (void *)threads->data;

    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);

        whole += task->thread != whole->thread;
        walk_sums_add(&whole->sums, &task->sums);
    }
}

void tasks_run(GArray *tasks, struct trace *trace, const struct query *query,
               const struct visitor *visitor, void *result, const bool *is_idle,
               GArray *counted_calls)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct task));
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    struct job job = {.trace = trace,
                      .query = query,
                      .visitor = visitor,
                      .result = result,
                      .is_idle = is_idle,
                      .tasks = parts,
                      .counted_calls = counted_calls};
    uint64_t weight = cut_tasks(&job, tasks, UINT64_MAX);
    uint64_t cores = visitor->create ? g_get_num_processors() : 1;
    uint64_t workers = CLAMP(weight / TASK_WEIGHT_MIN, 1, cores);
    uint64_t cut_for = visitor->sample ? SAMPLE_WORKERS : workers;

    if (cut_for > 1)
        cut_tasks(&job, tasks, MAX(weight / (cut_for * TASKS_PER_WORKER), TASK_WEIGHT_MIN));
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
    gather_sums(tasks, parts);
}

WALK_DEFINE_LOOP(null_loop, walk_ignore, walk_ignore)

static void *create_nothing(void *result)
{
    return result;
}

const struct visitor tasks_null_visitor = {WALK_VISIT(null_loop, walk_ignore, walk_ignore),
                                           .create = create_nothing};
