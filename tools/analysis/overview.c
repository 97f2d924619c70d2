#include "analysis/overview.h"

#include "analysis/paths/call_tree_shape.h"
#include "analysis/paths/path_cache.h"

enum {
    SLOWEST_CALLS = 5,
    /* With more functions, the first walk leaves durations to the second. */
    MEASURED_FUNCTIONS_MAX = 3 * DETAILED_FUNCTIONS_MAX,
    /* Inverting multiplies the number of paths. So in a large tree, it skips paths with less than
     * one part in this many of the time. */
    INVERTED_PARTS = 50000,
    LARGE_TREE_NODES = 1000,
};

/* One walk does it all, as a rule. But samples put frames between timed calls, which would shift
 * those in a timeline, and a large program has too many functions to keep the durations of each. A
 * second walk then takes what the first has left. */
struct job {
    struct overview *overview;
    bool wants_timeline, wants_durations;
    GHashTable *detailed; /* In the second walk: the ids of the functions that need durations. */
};

/* A part that the worker does not make is NULL. */
struct worker {
    struct call_graph *graph; /* Has only the counted calls. The paths have the rest. */
    struct durations *durations;
    struct timeline *timeline;
    struct choice detailed;  /* In the second walk. */
    struct path_cache paths; /* In the first. Its rare figures are a struct profile_sums. */
};

static struct worker *worker_of(const struct walk *walk)
{
    return walk->state;
}

WALK_INLINE void enter_first(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    path_cache_enter(&worker->paths, walk, call);
    if (worker->durations)
        durations_enter(worker->durations, walk, call);
}

WALK_INLINE void leave_first(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    if (!path_cache_count(&worker->paths, walk, call, SUMS_RARE_FLAGS))
        profile_sums_count(path_cache_rare(&worker->paths, call), walk, call);
    if (worker->durations)
        durations_leave(worker->durations, walk, call);
    if (worker->timeline)
        timeline_leave(worker->timeline, walk, call);
}

WALK_DEFINE_LOOP(first_loop, enter_first, leave_first)

WALK_INLINE void enter_second(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    call->tag = choice_has(&worker->detailed, call->function);
    if (call->tag)
        durations_enter(worker->durations, walk, call);
}

WALK_INLINE void leave_second(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    if (call->tag)
        durations_leave(worker->durations, walk, call);
    if (worker->timeline)
        timeline_leave(worker->timeline, walk, call);
}

WALK_DEFINE_LOOP(second_loop, enter_second, leave_second)

static void on_reserve(struct walk *walk, uint32_t count)
{
    struct worker *worker = worker_of(walk);

    if (worker->graph && count > MEASURED_FUNCTIONS_MAX)
        g_clear_pointer(&worker->durations, durations_destroy);
    if (worker->durations)
        durations_reserve(worker->durations, count);
}

static void on_begin(struct walk *walk)
{
    if (worker_of(walk)->timeline)
        timeline_begin(worker_of(walk)->timeline, walk);
}

static void on_end(struct walk *walk)
{
    if (worker_of(walk)->durations)
        durations_end_range(worker_of(walk)->durations);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    struct worker *worker = worker_of(walk);

    if (worker->durations)
        durations_add_batch(worker->durations, batch);
    if (!worker->graph)
        return;
    path_cache_add_batch(&worker->paths, walk, batch);
    call_graph_add_batch(worker->graph, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    struct worker *worker = worker_of(walk);

    if (!worker->graph)
        return;
    path_cache_add_spot_check(&worker->paths, walk, batch, check);
    call_graph_add_spot_check(worker->graph, walk, batch, check);
}

static void on_mark(struct walk *walk, const char *text)
{
    if (worker_of(walk)->timeline)
        timeline_mark(worker_of(walk)->timeline, walk, text);
}

static void on_waited(struct walk *walk, int64_t since_ns, struct duration wait)
{
    if (worker_of(walk)->timeline)
        timeline_wait(worker_of(walk)->timeline, walk, since_ns, wait);
}

static struct durations *new_durations(void)
{
    return durations_new((struct durations_options){.slowest = SLOWEST_CALLS});
}

/* One link serves the tree and the graph. The tree's totals come later, from its self times. */
static void flush_link(void *context, uint32_t node, uint32_t caller, uint32_t callee,
                       const struct call_counts *counts, const void *rare)
{
    const struct overview *overview = context;
    const struct profile_sums *sums = rare;

    packed_sums_add(&call_graph_edge(overview->graph, caller, callee)->packed,
                    &(struct packed_sums){.calls = counts->calls,
                                          .self = counts->self,
                                          .total = counts->outermost,
                                          .rest = (struct profile_sums *)sums});
    call_tree_add_counts(overview->tree, node,
                         &(struct call_counts){.calls = counts->calls, .self = counts->self});
    if (!sums)
        return;

    struct call_node more = {.calls = sums->calls, .seen = sums->seen, .self = sums->self};

    duration_copy_variance(&more.total, sums->total);
    call_tree_add_figures(overview->tree, node, &more);
}

static bool is_in_set(G_GNUC_UNUSED struct trace *trace, const struct function *function,
                      const void *ids)
{
    return g_hash_table_contains((GHashTable *)ids, GUINT_TO_POINTER(function->id));
}

static void *create_worker(void *result)
{
    const struct job *job = result;
    struct overview *overview = job->overview;
    struct trace *trace = overview->graph->trace;
    struct worker *worker = g_new0(struct worker, 1);

    worker->durations = job->wants_durations ? new_durations() : NULL;
    worker->timeline = job->wants_timeline ? timeline_fork(overview->timeline) : NULL;
    if (job->detailed) {
        worker->detailed =
            (struct choice){.trace = trace, .test = is_in_set, .context = job->detailed};
        return worker;
    }
    path_cache_init(&worker->paths, overview->tree, sizeof(struct profile_sums), flush_link,
                    overview);
    worker->graph = call_graph_new(trace);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    struct overview *overview = ((struct job *)result)->overview;
    g_autofree struct worker *worker = state;

    if (worker->graph) {
        path_cache_finish(&worker->paths);
        call_graph_merge(overview->graph, worker->graph);
    }
    if (worker->durations)
        durations_merge(overview->durations, worker->durations);
    if (worker->timeline)
        timeline_merge(overview->timeline, worker->timeline);
    choice_deinit(&worker->detailed);
}

#define OVERVIEW_CALLBACKS                                                                         \
    .reserve = on_reserve, .begin = on_begin, .end = on_end, .mark = on_mark, .waited = on_waited, \
    .counted = on_counted, .batch_timed = on_batch_timed, .wants_values = true,                    \
    .create = create_worker, .merge = merge_worker

static void walk_again(struct overview *overview, const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(second_loop, enter_second, leave_second),
                                           OVERVIEW_CALLBACKS};
    struct trace *trace = overview->graph->trace;
    const GArray *functions = overview->graph->functions;
    g_autoptr(GHashTable) detailed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < MIN(functions->len, DETAILED_FUNCTIONS_MAX); i++)
        g_hash_table_add(
            detailed,
            GUINT_TO_POINTER(g_array_index(functions, struct graph_function, i).function));
    durations_destroy(overview->durations);
    overview->durations = new_durations();
    walk_trace(trace, NULL, query, &visitor,
               &(struct job){overview, trace->has_samples, true, detailed});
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

struct overview *overview_create(struct trace *trace, const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(first_loop, enter_first, leave_first),
                                           OVERVIEW_CALLBACKS, .divides = true};
    struct overview *overview = g_new(struct overview, 1);

    *overview = (struct overview){.graph = call_graph_new(trace),
                                  .tree = call_tree_new(trace, RECURSION_FOLDED),
                                  .durations = new_durations(),
                                  .timeline = timeline_new(trace, query)};

    struct job job = {overview, !trace->has_samples, !trace->has_samples, NULL};
    struct walk_summary summary = walk_trace(trace, NULL, query, &visitor, &job);

    call_graph_finish(overview->graph, summary);
    call_tree_finish(overview->tree, summary);
    shape_flames(overview);
    if (trace->has_samples || trace_function_count(trace) > MEASURED_FUNCTIONS_MAX)
        walk_again(overview, query);
    durations_finish(overview->durations, summary);
    timeline_finish(overview->timeline);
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
