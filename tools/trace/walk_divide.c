#include "trace/walk_divide.h"

#include "trace/sample_frames.h"
#include "trace/walk_batch.h"
#include "trace/walk_loop.h"
#include "trace/walk_samples.h"
#include "trace/walk_thread.h"

enum {
    ENTRY_FLAGS = CALL_NEW | CALL_ESTIMATED | CALL_RESUMED | CALL_UNTIMED,
    EXIT_FLAGS = CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED | CALL_SUSPENDED,
};

struct job {
    struct sample_index *index;
    const struct query *query;
    const struct visitor *visitor;
    void *result;
    GArray *counted_calls;
};

struct open_call {
    uint64_t context;
    int64_t preempted_ns; /* The part of its self time that it has waited after preemptions. */
};

/* A call of the first walk has the length of its route as its tag. */
struct worker {
    const struct job *job;
    struct walk *divided; /* The visitor's walk. */
    guint depth;
    GArray *calls;            /* struct open_call, from the root up to `depth`. */
    struct pool *pools;       /* Has only the times. */
    struct batch unchecked;   /* It is shown where its spot check is. No calls if there is none. */
    struct duration counting; /* What has been taken out of the clock in this block range. */
    struct sample_frames blocked;
    bool is_blocked;           /* The next step's waiting belongs to those frames. */
    struct duration last_wait; /* The blocking wait of the latest step that had any, */
    int64_t last_wait_end_ns;  /* and when that step ended. */
};

static struct open_call *innermost(const struct worker *worker)
{
    return &g_array_index(worker->calls, struct open_call, worker->depth);
}

/* Sets the clocks of the visitor's walk from those of `walk`, and returns it. */
static struct walk *follow(const struct walk *walk)
{
    const struct worker *worker = walk->state;
    struct walk *divided = worker->divided;

    divided->now_ns = walk->now_ns;
    divided->clock = duration_between(worker->counting, walk->clock);
    divided->context = walk->context;
    divided->cold->paused_ns = walk->cold->paused_ns;
    return divided;
}

static uint32_t push_route(struct walk *divided, const struct paths *paths, uint32_t route)
{
    const struct path_node *node = paths_node(paths, route);

    if (route != 0) {
        push_route(divided, paths, node->parent);
        walk_push_sampled(divided, node->function, PATH_SAMPLED);
    }
    return node->depth;
}

static struct route_choice find_route(const struct walk *walk, const struct call *caller,
                                      uint32_t callee, uint32_t site, int64_t start_ns,
                                      bool is_batch)
{
    const struct sample_index *index = ((struct worker *)walk->state)->job->index;

    return routes_find(index->routes, index->site_routes,
                       routed_call_make(walk, caller, callee, site, start_ns), is_batch);
}

/* Shows a batch within `route`, which it leaves open. Returns the length of that. */
static uint32_t show_batch(const struct walk *walk, const struct batch *batch, uint32_t route)
{
    const struct sample_index *index = ((struct worker *)walk->state)->job->index;
    struct walk *divided = follow(walk);
    enum visibility visibility = walk_describe(divided, batch->function).flags & CALL_VISIBILITY;
    uint32_t depth;

    /* The time of counting goes with the samples, and so must its error. */
    divided->top->self.cpu_error_ps -= batch->error_ps;
    divided->clock.cpu_error_ps -= batch->error_ps;
    depth = push_route(divided, &index->paths, route);
    follow(walk);
    if (visibility == VISIBILITY_FOLDED)
        divided->top->self.cpu_error_ps += batch->error_ps;
    walk_show_batch(divided, *batch);
    return depth;
}

static void show_batch_without_site(const struct walk *walk, const struct call *caller,
                                    const struct batch *batch)
{
    uint32_t route = find_route(walk, caller, batch->function, 0, walk->now_ns, true).route;

    walk_pop_checked(((struct worker *)walk->state)->divided, show_batch(walk, batch, route), 0);
}

/* For a batch whose spot check has not come. `caller` is the call that it lies in. */
static void show_unchecked(const struct walk *walk, const struct call *caller)
{
    struct worker *worker = walk->state;

    if (worker->unchecked.calls > 0)
        show_batch_without_site(walk, caller, &worker->unchecked);
    worker->unchecked.calls = 0;
}

static void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;
    const struct sample_index *index = worker->job->index;
    struct walk *divided = follow(walk);
    struct walk_origin origin = walk_describe(divided, call->function);
    bool is_check = call->flags & CALL_SPOT_CHECK && worker->unchecked.calls > 0;
    struct route_choice choice =
        find_route(walk, call - 1, call->function, call->site, call->start_ns, is_check);
    struct open_call open = {.context = sample_context(innermost(worker)->context, call->function)};

    worker->is_blocked = false;
    if (++worker->depth == worker->calls->len)
        g_array_set_size(worker->calls, worker->depth + 1);
    *innermost(worker) = open;
    if (is_check) {
        call->tag = show_batch(walk, &worker->unchecked, choice.route);
        worker->unchecked.calls = 0;
    } else {
        show_unchecked(walk, call - 1);
        call->tag = push_route(divided, &index->paths, choice.route);
    }
    origin.flags &= ~(uint32_t)CALL_SURCHARGED;
    origin.site = call->site;
    if (call->flags & CALL_INHERITED)
        walk_push_inherited(divided, origin, 0);
    else
        walk_push_checked(divided, origin,
                          (call->flags & ENTRY_FLAGS) | (choice.is_estimate ? CALL_ROUTED : 0));
}

/* Returns the part of the call's self time that goes to callees or to the tracer. Code waits for a
 * core in proportion to its CPU time, so that waiting is divided too. */
static struct duration take_share(struct worker *worker, const struct call *call)
{
    const struct sample_index *index = worker->job->index;
    const struct open_call *open = innermost(worker);
    uint32_t number = sample_index_find_pool(index, open->context, call);
    const struct pool *pool = &g_array_index(index->pools, struct pool, number);
    int64_t wait_ns = MIN(open->preempted_ns, call->self.runnable_ns);
    struct duration self = {.wall_ns = MAX(duration_cpu_ns(call->self), 0) + wait_ns,
                            .wait_ns = wait_ns,
                            .runnable_ns = wait_ns};
    struct duration counting, share;

    if (number == 0 || index->is_unsampled[worker->divided->thread->index])
        return (struct duration){0};
    counting = pool_part(self, pool->counting_share);
    self = duration_between(counting, self);
    share = pool_part(self, pool->callee_weight_ns / pool->weight_ns);
    duration_add(&worker->counting, counting);
    duration_add(&worker->pools[number].self, self);
    duration_add(&worker->pools[number].callees, share);
    duration_add(&share, counting);
    return share;
}

static void on_leave(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;
    struct duration share;
    struct walk *divided;

    show_unchecked(walk, call);
    share = take_share(worker, call);
    divided = follow(walk);
    worker->is_blocked = false;
    /* The first walk moves the start of an estimated call along with its clock: see charge(). */
    if (call->flags & CALL_ESTIMATED)
        divided->top->entered = duration_between(call_total(walk, call), divided->clock);
    duration_add(&divided->top->self, duration_between(share, call->self));
    worker->depth--;
    walk_pop_checked(divided, 1, call->flags & EXIT_FLAGS);
    walk_pop_checked(divided, call->tag, 0);
}

WALK_DEFINE_LOOP(divide_loop, on_enter, on_leave)

static void on_reserve(struct walk *walk, uint32_t count)
{
    struct walk *divided = follow(walk);

    divided->thread = walk->thread;
    divided->is_idle = walk->is_idle;
    divided->cold->hook_cost_ps = walk->cold->hook_cost_ps;
    if (divided->cold->visitor->reserve)
        divided->cold->visitor->reserve(divided, count);
}

static struct duration wait_of(int64_t wait_ns, int64_t runnable_ns)
{
    return (struct duration){.wall_ns = wait_ns, .wait_ns = wait_ns, .runnable_ns = runnable_ns};
}

/* Moves waiting from the innermost call to the frames where the thread was blocked. */
static void give_wait(struct walk *walk, struct duration wait)
{
    struct worker *worker = walk->state;
    const struct frame_group *group = sample_frames_group(&worker->blocked, 0);
    struct walk *divided = follow(walk);

    if (wait.wait_ns <= 0 || group->count == 0)
        return;
    divided->top->self = duration_between(wait, divided->top->self);
    divided->clock = duration_between(wait, divided->clock);
    for (uint32_t i = 0; i < group->count; i++)
        walk_push_sampled(divided, sample_frames_functions(&worker->blocked, group)[i],
                          PATH_SAMPLED);
    divided->top->self = wait;
    follow(walk);
    walk_pop_checked(divided, group->count, 0);
}

static void on_sample(struct walk *walk, const struct dwell_sample *sample)
{
    struct worker *worker = walk->state;

    worker->is_blocked = sample->kind == DWELL_SAMPLE_BLOCKED;
    if (!worker->is_blocked)
        return;
    sample_frames_resolve(&worker->blocked, walk, sample);
    on_reserve(walk, trace_function_count(walk->trace));
    if (worker->last_wait_end_ns == walk->now_ns) {
        struct duration last = worker->last_wait;
        int64_t ns = MIN(MIN(last.wait_ns, sample->weight_ns), walk->top->self.wait_ns);

        /* The thread is still blocked, so any wait for a core came before. */
        give_wait(walk, wait_of(ns, MAX(ns - duration_blocked_ns(last), 0)));
    }
    worker->last_wait = (struct duration){0};
}

static void on_waited(struct walk *walk, int64_t since_ns, struct duration wait)
{
    struct worker *worker = walk->state;
    int64_t preempted_ns = walk->cold->step_preempted_ns;
    struct walk *divided = follow(walk);

    divided->cold->step_preempted_ns = preempted_ns;
    walk_show_wait(divided, since_ns, wait);
    if (worker->is_blocked)
        give_wait(walk, wait_of(wait.wait_ns, wait.runnable_ns));
    else
        innermost(worker)->preempted_ns += preempted_ns;
    worker->last_wait = worker->is_blocked
                            ? (struct duration){0}
                            : wait_of(wait.wait_ns - preempted_ns, wait.runnable_ns - preempted_ns);
    worker->last_wait_end_ns = walk->now_ns;
    worker->is_blocked = false;
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    show_unchecked(walk, walk->top);
    if (batch->has_spot_check)
        ((struct worker *)walk->state)->unchecked = *batch;
    else
        show_batch_without_site(walk, walk->top, batch);
}

static void on_mark(struct walk *walk, const char *text)
{
    struct walk *divided = follow(walk);

    if (divided->cold->visitor->mark && walk_shows_instant(divided))
        divided->cold->visitor->mark(divided, text);
}

/* The visitor's walk sums what is under the query's matches, and hands that back in on_end(). */
static void on_begin(struct walk *walk)
{
    struct walk *divided = follow(walk);

    divided->cold->sums.under = walk->cold->sums.under;
    if (divided->cold->visitor->begin)
        divided->cold->visitor->begin(divided);
}

static void on_end(struct walk *walk)
{
    struct worker *worker = walk->state;
    struct walk *divided = follow(walk);
    struct walk_sums *sums = &walk->cold->sums;

    show_unchecked(walk, walk->top);
    if (divided->cold->visitor->end)
        divided->cold->visitor->end(divided);
    sums->overhead_ns += worker->counting.wall_ns;
    sums->traced = duration_between(worker->counting, sums->traced);
    /* The limit keeps the product from overflowing, whatever the trace holds. */
    sums->counting_ps -=
        CLAMP(duration_cpu_ns(worker->counting), 0, (int64_t)TRACE_TIME_NS_MAX / 1000) * 1000;
    sums->under = divided->cold->sums.under;
    worker->counting = (struct duration){0};
}

static struct walk *create_divided(const struct job *job)
{
    void *state = job->visitor->create(job->result);
    struct walk *divided = walk_create(job->index->trace, job->query, job->visitor, state);

    divided->cold->phase = WALK_SHOWN;
    return divided;
}

static void merge_divided(const struct job *job, struct walk *divided)
{
    job->visitor->merge(job->result, divided->state);
    tasks_add_counted_calls(job->counted_calls, divided);
    walk_destroy(divided);
}

static void *create_worker(void *result)
{
    struct worker *worker = g_new0(struct worker, 1);

    worker->job = result;
    worker->divided = create_divided(worker->job);
    worker->calls = g_array_set_size(g_array_new(false, true, sizeof(struct open_call)), 1);
    worker->pools = g_new0(struct pool, worker->job->index->pools->len);
    sample_frames_init(&worker->blocked, worker->job->index->tails);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    const struct job *job = result;
    g_autofree struct worker *worker = state;

    for (guint i = 0; i < job->index->pools->len; i++) {
        struct pool *pool = &g_array_index(job->index->pools, struct pool, i);

        duration_add(&pool->self, worker->pools[i].self);
        duration_add(&pool->callees, worker->pools[i].callees);
    }
    merge_divided(job, worker->divided);
    sample_frames_deinit(&worker->blocked);
    g_array_unref(worker->calls);
    g_free(worker->pools);
}

void walk_divide(GArray *tasks, struct sample_index *index, const struct query *query,
                 const struct visitor *visitor, void *result, const bool *is_idle,
                 GArray *counted_calls)
{
    static const struct visitor divider = {WALK_VISIT(divide_loop, on_enter, on_leave),
                                           .reserve = on_reserve,
                                           .begin = on_begin,
                                           .end = on_end,
                                           .mark = on_mark,
                                           .waited = on_waited,
                                           .counted = on_counted,
                                           .sample = on_sample,
                                           .create = create_worker,
                                           .merge = merge_worker};
    struct job job = {index, query, visitor, result, counted_calls};
    const struct query all = query_without_filters(query);
    struct walk *last;

    for (guint i = 0; i < index->pools->len; i++) {
        struct pool *pool = &g_array_index(index->pools, struct pool, i);

        pool->self = pool->callees = (struct duration){0};
    }
    tasks_run(tasks, index->trace, &all, &divider, &job, is_idle, NULL);
    last = create_divided(&job);
    walk_samples(last, index);
    /* These pieces have no true times, so they say nothing about the tracer's cost. */
    last->cold->sums.under.overhead_ns = 0;
    under_sums_add(&g_array_index(tasks, struct task, 0).sums.under, &last->cold->sums.under);
    merge_divided(&job, last);
}
