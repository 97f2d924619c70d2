#include "trace/sample_index.h"

#include "common/base/compare.h"
#include "trace/sample_frames.h"
#include "trace/walk_loop.h"

enum {
    OWN_POOL_SAMPLES_MIN = 8,
    /* A pool with so many samples loses half the time that they find in stubs. */
    HALF_TRUSTED_SAMPLES = 8,
    /* A thread that runs for so many kernel ticks and has no sample could not be sampled. */
    UNSAMPLED_TICKS_MIN = 25,
    /* A call is brief if it could have missed a sample. */
    BRIEF_NS_MAX = 10000000,
};

/* An open call that a sample has fallen in. The call's tag is 1 if it has one of these. */
struct sampled_call {
    uint32_t path, route;
    uint64_t context;
    bool has_route; /* The stack was followed up to its caller. */
};

struct worker {
    struct sample_index *index;
    const struct query *query; /* With its filters. */
    GArray *calls;             /* struct sampled_call, by depth, starting with the root. */
    struct sample_frames frames;
    struct pair_map site_calls; /* For site_routes_add_calls(). */
    uint32_t batch_calls;       /* Those that the next spot check stands for. */
    bool has_waits;
};

struct job {
    struct sample_index *index;
    const struct query *query;
    bool has_waits;
};

static guint hash_place(const void *key)
{
    const struct sample_sum *sum = key;

    return (guint)sum->code.address * 31 + sum->path * UINT32_C(0x9e3779b1) + sum->thread->index;
}

static gboolean equal_places(const void *first, const void *second)
{
    const struct sample_sum *a = first, *b = second;

    return a->thread == b->thread && a->path == b->path && a->code.module == b->code.module &&
           a->code.address == b->code.address;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;

    call->tag = 0;
    if (call->site != 0 && call->flags & CALL_NEW)
        *pair_map_at(&worker->site_calls, call[-1].function, call->site) +=
            1 + (call->flags & CALL_SPOT_CHECK ? (uint64_t)worker->batch_calls : 0);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    if (batch->has_spot_check)
        ((struct worker *)walk->state)->batch_calls = batch->calls;
}

/* The other pieces of a call may have no sample, so a piece counts as brief however long it is. */
static bool is_brief(const struct walk *walk, const struct call *call)
{
    return !(call->flags & CALL_NEW && call->flags & CALL_ENDED) ||
           duration_cpu_ns(call_total(walk, call)) < BRIEF_NS_MAX;
}

static void end_sampled_call(struct walk *walk, const struct call *call)
{
    struct worker *worker = walk->state;
    struct sampled_call sampled =
        g_array_index(worker->calls, struct sampled_call, worker->calls->len - 1);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->index->lock);

    g_array_set_size(worker->calls, worker->calls->len - 1);
    if (sampled.has_route)
        routes_add(worker->index->routes,
                   routed_call_make(walk, call - 1, call->function, call->site, call->start_ns),
                   sampled.route, is_brief(walk, call));
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    if (G_UNLIKELY(call->tag != 0))
        end_sampled_call(walk, call);
}

WALK_DEFINE_LOOP(index_loop, on_enter, on_leave)

static void add_edges(struct site_routes *routes, uint32_t holder, const uint32_t *functions,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        site_routes_add_sample(routes, holder, i > 0 ? functions[i - 1] : holder, functions[i]);
}

/* Gives a path to each open call that has none yet. */
static void add_calls(struct worker *worker, const struct walk *walk)
{
    const struct sample_frames *frames = &worker->frames;
    struct paths *paths = &worker->index->paths;
    guint next_group = frames->groups->len - 1;

    for (struct call *call = walk->stack + worker->calls->len; call <= walk->top; call++) {
        uint32_t caller_depth = worker->calls->len - 1;
        struct sampled_call sampled =
            g_array_index(worker->calls, struct sampled_call, caller_depth);
        const struct frame_group *group;

        while ((group = sample_frames_group(frames, next_group))->depth < caller_depth)
            next_group--;
        sampled.has_route = group->depth == caller_depth;
        if (sampled.has_route) {
            const uint32_t *route = sample_frames_functions(frames, group);

            add_edges(worker->index->site_routes, call[-1].function, route, group->count);
            sampled.route = paths_add_sampled(paths, 0, route, group->count);
            sampled.path = paths_add_sampled(paths, sampled.path, route, group->count);
        }
        sampled.path = paths_add(paths, sampled.path, call->function,
                                 call->flags & CALL_INHERITED ? PATH_INHERITED : PATH_TIMED);
        sampled.context = sample_context(sampled.context, call->function);
        g_array_append_val(worker->calls, sampled);
        call->tag = 1;
    }
}

/* Notes the route of each function below the holder that may have been counted. */
static void add_counted_routes(struct worker *worker, const struct walk *walk)
{
    const struct frame_group *below = sample_frames_group(&worker->frames, 0);
    const uint32_t *functions = sample_frames_functions(&worker->frames, below);
    uint32_t route = 0;

    add_edges(worker->index->site_routes, walk->top->function, functions, below->count);
    for (uint32_t i = 0; i < below->count; i++) {
        const struct module *module = trace_function(walk->trace, functions[i])->module;
        struct routed_call call = routed_call_make(walk, walk->top, functions[i], 0, walk->now_ns);

        if (module && module->is_patched)
            routes_add(worker->index->routes, call, route, true);
        route = paths_add(&worker->index->paths, route, functions[i], PATH_SAMPLED);
    }
}

static uint32_t shared_key_of(const struct call *holder)
{
    return 2 * holder->function + ((holder->flags & CALL_UNDER) != 0);
}

static struct sample_sum *find_sum(struct worker *worker, const struct walk *walk)
{
    struct sample_index *index = worker->index;
    const struct frame_group *below = sample_frames_group(&worker->frames, 0);
    const struct sampled_call *holder =
        &g_array_index(worker->calls, struct sampled_call, worker->calls->len - 1);
    struct sample_sum wanted = {
        .thread = walk->thread,
        .holder = holder->path,
        .path = paths_add_sampled(&index->paths, holder->path,
                                  sample_frames_functions(&worker->frames, below), below->count),
        .code = worker->frames.code,
        .context = holder->context,
        .shared_key = shared_key_of(walk->top),
        .first_ns = INT64_MAX};
    struct sample_sum *sum = g_hash_table_lookup(index->sums_by_place, &wanted);

    if (!sum) {
        sum = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(index->sums_by_place, sum);
        g_ptr_array_add(index->sums, sum);
    }
    return sum;
}

static void on_sample(struct walk *walk, const struct dwell_sample *sample)
{
    struct worker *worker = walk->state;
    double weight_ns = (double)sample->weight_ns;
    struct sample_sum *sum;

    worker->has_waits |= sample->kind == DWELL_SAMPLE_BLOCKED;
    if (sample->kind == DWELL_SAMPLE_BLOCKED || sample->weight_ns == 0)
        return;
    sample_frames_resolve(&worker->frames, walk, sample);
    sample_frames_leave_hidden(&worker->frames, walk, sample, worker->query);
    g_mutex_lock(&worker->index->lock);
    add_calls(worker, walk);
    add_counted_routes(worker, walk);
    sum = find_sum(worker, walk);
    sum->count++;
    sum->system_count += sample->kind == DWELL_SAMPLE_SYSTEM;
    sum->weight_ns += weight_ns;
    sum->counting_ns += sample->kind == DWELL_SAMPLE_COUNTING && !walk->query->raw ? weight_ns : 0;
    sum->square_ns2 += weight_ns * weight_ns;
    sum->first_ns = MIN(sum->first_ns, walk->now_ns);
    g_mutex_unlock(&worker->index->lock);
}

static void *create_worker(void *result)
{
    struct worker *worker = g_new0(struct worker, 1);

    worker->index = ((struct job *)result)->index;
    worker->query = ((struct job *)result)->query;
    worker->calls = g_array_set_size(g_array_new(false, true, sizeof(struct sampled_call)), 1);
    sample_frames_init(&worker->frames, worker->index->tails);
    pair_map_init(&worker->site_calls);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    g_autofree struct worker *worker = state;

    ((struct job *)result)->has_waits |= worker->has_waits;
    g_mutex_lock(&worker->index->lock);
    site_routes_add_calls(worker->index->site_routes, &worker->site_calls);
    g_mutex_unlock(&worker->index->lock);
    pair_map_deinit(&worker->site_calls);
    g_array_unref(worker->calls);
    sample_frames_deinit(&worker->frames);
}

static uint32_t take_pool(struct sample_index *index, struct pair_map *pools, uint64_t key)
{
    uint64_t *pool = pair_map_at(pools, (uint32_t)(key >> 32), (uint32_t)key);

    if (*pool == 0)
        *pool = g_array_set_size(index->pools, index->pools->len + 1)->len - 1;
    return (uint32_t)*pool;
}

static uint32_t find_pool(const struct pair_map *pools, uint64_t key)
{
    return (uint32_t)pair_map_get(pools, (uint32_t)(key >> 32), (uint32_t)key);
}

static void fill_pools(struct sample_index *index)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < index->sums->len; i++) {
        const struct sample_sum *sum = index->sums->pdata[i];
        void *key = GSIZE_TO_POINTER(sum->context);

        g_hash_table_insert(
            counts, key,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + sum->count));
    }
    for (guint i = 0; i < index->sums->len; i++) {
        struct sample_sum *sum = index->sums->pdata[i];
        void *key = GSIZE_TO_POINTER(sum->context);
        struct pool *pool;

        sum->pool = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) >= OWN_POOL_SAMPLES_MIN
                        ? take_pool(index, &index->pools_by_context, sum->context)
                        : take_pool(index, &index->pools_by_function, sum->shared_key);
        pool = &g_array_index(index->pools, struct pool, sum->pool);
        pool->count += sum->count;
        pool->weight_ns += sum->weight_ns;
        pool->counting_ns += sum->counting_ns;
        index->count += sum->count;
        index->weight_ns += sum->weight_ns;
    }
}

/* The part of a pool's samples in stubs that is taken out as the tracer's time. It is small if the
 * pool has few samples, so that they cannot wipe out a measured time. It is also capped: a stub
 * runs in parallel with a very short call, and then adds less time than its samples suggest. */
static double tracers_part(const struct pool *pool)
{
    const double share_max = 0.45;

    return fmin((double)pool->count / (double)(pool->count + HALF_TRUSTED_SAMPLES),
                share_max * pool->weight_ns / fmax(pool->counting_ns, 1));
}

static void take_out_counting(struct sample_index *index)
{
    g_autofree double *taken_ns = g_new0(double, index->pools->len);
    struct pool *pools = (struct pool *)index->pools->data;

    for (guint i = 0; i < index->sums->len; i++) {
        struct sample_sum *sum = index->sums->pdata[i];
        struct pool *pool = &pools[sum->pool];
        double part_ns = floor(sum->counting_ns * tracers_part(pool));

        taken_ns[sum->pool] += part_ns;
        sum->weight_ns -= part_ns;
        pool->callee_weight_ns += sum->path != sum->holder ? sum->weight_ns : 0;
    }
    for (guint i = 1; i < index->pools->len; i++) {
        pools[i].counting_share = taken_ns[i] / pools[i].weight_ns;
        pools[i].weight_ns -= taken_ns[i];
    }
}

static int compare_sums(const void *first, const void *second)
{
    const struct sample_sum *a = *(struct sample_sum *const *)first;
    const struct sample_sum *b = *(struct sample_sum *const *)second;

    return a->thread != b->thread ? COMPARE(a->thread->index, b->thread->index)
                                  : COMPARE(a->first_ns, b->first_ns);
}

static void find_unsampled_threads(struct sample_index *index, const GArray *tasks)
{
    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        const struct process *process = task->thread->process;

        index->is_unsampled[task->thread->index] =
            !task->thread->has_samples &&
            (!process_wants_samples(process) ||
             duration_cpu_ns(task->sums.traced) >
                 (int64_t)process->facts.kernel_tick_ns * UNSAMPLED_TICKS_MIN);
        if (index->is_unsampled[task->thread->index] && process_wants_samples(process))
            trace_add_warning(index->trace,
                              "thread %s of %s could not be sampled, so its timed calls keep the "
                              "time of counted functions and libraries",
                              task->thread->name, process->name);
    }
}

struct sample_index *sample_index_create(const GArray *tasks, struct trace *trace,
                                         const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(index_loop, on_enter, on_leave),
                                           .counted = on_counted, .sample = on_sample,
                                           .create = create_worker, .merge = merge_worker};
    g_autoptr(SampleIndex) index = g_new(struct sample_index, 1);
    /* Threads without samples too, so that all are cut into the block ranges of the main walk. */
    g_autoptr(GArray) own_tasks = g_array_copy((GArray *)tasks);
    struct query all = query_without_filters(query);
    struct job job = {index, query, false};

    *index = (struct sample_index){
        .trace = trace,
        .routes = routes_create(),
        .tails = tail_calls_create(tasks, trace),
        .is_unsampled = g_new0(bool, trace->threads->len),
        .sums = g_ptr_array_new_with_free_func(g_free),
        .pools = g_array_set_size(g_array_new(false, true, sizeof(struct pool)), 1),
        .sums_by_place = g_hash_table_new(hash_place, equal_places)};
    pair_map_init(&index->pools_by_context);
    pair_map_init(&index->pools_by_function);
    paths_init(&index->paths);
    index->site_routes =
        site_routes_create(trace, index->tails, &index->paths, query->shows_inlined);
    all.progress = NULL;
    tasks_run(own_tasks, trace, &all, &visitor, &job, NULL, NULL);
    g_ptr_array_sort(index->sums, compare_sums);
    routes_finish(index->routes);
    site_routes_finish(index->site_routes);
    find_unsampled_threads(index, own_tasks);
    fill_pools(index);
    take_out_counting(index);
    return index->count > 0 || job.has_waits ? g_steal_pointer(&index) : NULL;
}

void sample_index_destroy(struct sample_index *index)
{
    pair_map_deinit(&index->pools_by_function);
    pair_map_deinit(&index->pools_by_context);
    g_hash_table_unref(index->sums_by_place);
    g_array_unref(index->pools);
    g_ptr_array_unref(index->sums);
    g_free(index->is_unsampled);
    routes_destroy(index->routes);
    site_routes_destroy(index->site_routes);
    tail_calls_destroy(index->tails);
    paths_deinit(&index->paths);
    g_free(index);
}

uint32_t sample_index_find_pool(const struct sample_index *index, uint64_t context,
                                const struct call *call)
{
    uint32_t pool = find_pool(&index->pools_by_context, context);

    return pool ? pool : find_pool(&index->pools_by_function, shared_key_of(call));
}
