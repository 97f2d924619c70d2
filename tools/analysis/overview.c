#include "analysis/overview.h"

#include "analysis/paths/call_tree_shape.h"
#include "analysis/paths/path_cache.h"

enum {
    SLOWEST_CALLS = 5,
    /* Inverting multiplies the number of paths. So in a large tree, it skips paths with less than
     * one part in this many of the time. */
    INVERTED_PARTS = 50000,
    LARGE_TREE_NODES = 1000,
};

/* Samples put frames between timed calls, which would shift those in a timeline. So with samples,
 * paths and single calls each have a walk of their own. */
struct job {
    struct overview *overview;
    bool wants_paths, wants_calls;
};

struct worker {
    struct job job;
    struct call_graph *graph; /* Has only the counted calls. The paths have the rest. */
    struct durations *durations;
    struct timeline *timeline;
    struct path_cache paths; /* Its rare figures are a struct profile_sums. */
};

static struct worker *worker_of(const struct walk *walk)
{
    return walk->state;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    if (worker->job.wants_paths)
        path_cache_enter(&worker->paths, walk, call);
    if (worker->job.wants_calls)
        durations_enter(worker->durations, walk, call);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    if (worker->job.wants_paths &&
        !path_cache_count(&worker->paths, walk, call, SUMS_RARE_FLAGS))
        profile_sums_count(path_cache_rare(&worker->paths, call), walk, call);
    if (!worker->job.wants_calls)
        return;
    durations_leave(worker->durations, walk, call);
    timeline_leave(worker->timeline, walk, call);
}

WALK_DEFINE_LOOP(overview_loop, on_enter, on_leave)

static void on_reserve(struct walk *walk, uint32_t count)
{
    durations_reserve(worker_of(walk)->durations, count);
}

static void on_begin(struct walk *walk)
{
    timeline_begin(worker_of(walk)->timeline, walk);
}

static void on_end(struct walk *walk)
{
    durations_end_range(worker_of(walk)->durations);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    struct worker *worker = worker_of(walk);

    if (worker->job.wants_calls)
        durations_add_batch(worker->durations, batch);
    if (!worker->job.wants_paths)
        return;
    path_cache_add_batch(&worker->paths, walk, batch);
    call_graph_add_batch(worker->graph, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    struct worker *worker = worker_of(walk);

    if (!worker->job.wants_paths)
        return;
    path_cache_add_spot_check(&worker->paths, walk, batch, check);
    call_graph_add_spot_check(worker->graph, walk, batch, check);
}

static void on_mark(struct walk *walk, const char *text)
{
    if (worker_of(walk)->job.wants_calls)
        timeline_mark(worker_of(walk)->timeline, walk, text);
}

static void on_waited(struct walk *walk, int64_t since_ns, struct duration wait)
{
    if (worker_of(walk)->job.wants_calls)
        timeline_wait(worker_of(walk)->timeline, walk, since_ns, wait);
}

static struct durations *new_durations(void)
{
    return durations_new((struct durations_options){.slowest = SLOWEST_CALLS});
}

/* One link serves the tree and the graph. The tree's totals come later, from its self times. */
static void flush_link(void *context, uint32_t node, uint32_t caller, const struct path_link *link,
                       const void *rare)
{
    const struct overview *overview = context;
    const struct profile_sums *sums = rare;

    packed_sums_add(&call_graph_edge(overview->graph, caller, link->function)->packed,
                    &(struct packed_sums){.calls = link->counts.calls,
                                          .self = link->counts.self,
                                          .total = link->counts.outermost,
                                          .rest = (struct profile_sums *)sums});
    call_tree_add_counts(
        overview->tree, node,
        &(struct call_counts){.calls = link->counts.calls, .self = link->counts.self});
    if (!sums)
        return;

    struct call_node more = {.calls = sums->calls, .seen = sums->seen, .self = sums->self};

    duration_copy_variance(&more.total, sums->total);
    call_tree_add_figures(overview->tree, node, &more);
}

static void *create_worker(void *result)
{
    const struct job *job = result;
    struct overview *overview = job->overview;
    struct worker *worker = g_new0(struct worker, 1);

    worker->job = *job;
    path_cache_init(&worker->paths, overview->tree, sizeof(struct profile_sums), flush_link,
                    overview);
    worker->graph = call_graph_new(overview->graph->trace);
    worker->durations = new_durations();
    worker->timeline = timeline_fork(overview->timeline);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    struct overview *overview = ((struct job *)result)->overview;
    g_autofree struct worker *worker = state;

    path_cache_finish(&worker->paths);
    call_graph_merge(overview->graph, worker->graph);
    durations_merge(overview->durations, worker->durations);
    timeline_merge(overview->timeline, worker->timeline);
}

static uint32_t prune_to_fit(struct call_tree *tree)
{
    struct prune_limits limits = {.total_ns = call_tree_limit_for_size(tree, FLAME_FRAMES_MAX),
                                  .depth = FLAME_DEPTH_MAX};

    return call_tree_prune(tree, limits);
}

static void shape_flames(struct overview *overview)
{
    struct call_tree *tree = overview->tree;
    struct prune_limits limits = {.depth = FLAME_DEPTH_MAX};

    call_tree_sum_branches(tree, !trace_has_wall_time(tree->trace));
    if (tree->count > LARGE_TREE_NODES)
        limits.total_ns = call_tree_node(tree, 0).total.wall_ns / INVERTED_PARTS + 1;
    overview->inverted = call_tree_invert(tree, choice_by_pattern(tree->trace, NULL), limits);
    prune_to_fit(overview->inverted);
    overview->omitted_paths = prune_to_fit(tree);
}

static void forget_details(struct overview *overview)
{
    const GArray *functions = overview->graph->functions;

    for (guint i = DETAILED_FUNCTIONS_MAX; i < functions->len; i++)
        durations_forget_slowest(overview->durations,
                                 g_array_index(functions, struct graph_function, i).function);
}

struct overview *overview_create(struct trace *trace, const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(overview_loop, on_enter, on_leave),
                                           .reserve = on_reserve,
                                           .begin = on_begin,
                                           .end = on_end,
                                           .mark = on_mark,
                                           .waited = on_waited,
                                           .counted = on_counted,
                                           .batch_timed = on_batch_timed,
                                           .wants_values = true,
                                           .divides = true,
                                           .create = create_worker,
                                           .merge = merge_worker};
    struct overview *overview = g_new(struct overview, 1);

    *overview = (struct overview){.graph = call_graph_new(trace),
                                  .tree = call_tree_new(trace, RECURSION_FOLDED),
                                  .durations = new_durations(),
                                  .timeline = timeline_new(trace, query)};

    struct query undivided = *query;

    undivided.ignores_samples = true;
    if (trace->has_samples)
        walk_trace(trace, NULL, &undivided, &visitor, &(struct job){overview, false, true});

    struct walk_summary summary = walk_trace(trace, NULL, query, &visitor,
                                             &(struct job){overview, true, !trace->has_samples});
    call_graph_finish(overview->graph, summary);
    durations_finish(overview->durations, summary);
    forget_details(overview);
    call_tree_finish(overview->tree, summary);
    timeline_finish(overview->timeline);
    shape_flames(overview);
    return overview;
}

void overview_destroy(struct overview *overview)
{
    call_graph_destroy(overview->graph);
    call_tree_destroy(overview->tree);
    call_tree_destroy(overview->inverted);
    durations_destroy(overview->durations);
    timeline_destroy(overview->timeline);
    g_free(overview);
}
