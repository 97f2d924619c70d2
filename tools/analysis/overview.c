#include "analysis/overview.h"

#include "analysis/paths/call_tree_shape.h"

enum {
    SLOWEST_CALLS = 5,
    RECENT_BITS = 15,
    /* Inverting multiplies the number of paths. So in a large tree, it skips paths with less than
     * one part in this many of the time. */
    INVERTED_PARTS = 50000,
    LARGE_TREE_NODES = 1000,
};

/* The calls of one function from one node of the tree. They all belong to the same tree node and
 * graph edge, so one look-up per call serves both. A call's tag is the index of its link. */
struct link {
    uint32_t parent, function;
    uint32_t node, caller;
    struct profile_sums sums;
};

/* Samples put frames between timed calls, which would shift those in a timeline. So with samples,
 * paths and single calls each have a walk of their own. */
struct job {
    struct overview *overview;
    bool wants_paths, wants_calls;
};

struct worker {
    struct job job;
    struct pair_map numbers; /* From a node and a function to a link. */
    GArray *links;           /* The first stands for the root. */
    struct call_tree *tree;
    struct call_graph *graph; /* Has only the counted calls. The links have the rest. */
    struct durations *durations;
    struct timeline *timeline;
    /* A cache of `numbers`, by a hash of the stack. That hash needs no link, so the CPU can fetch
     * the links of several calls at once. A wrong hash costs only time. */
    uint32_t recent[1 << RECENT_BITS];
    uint32_t hashes[UINT8_MAX + 1]; /* By the low bits of the depth. */
};

static struct worker *worker_of(const struct walk *walk)
{
    return walk->state;
}

WALK_INLINE struct link *link_of(const struct worker *worker, const struct call *call)
{
    return &g_array_index(worker->links, struct link, call->tag);
}

static uint32_t find_link(struct worker *worker, uint32_t parent, uint32_t function)
{
    struct call_tree *tree = worker->tree;
    uint64_t *number = pair_map_at(&worker->numbers, parent, function);

    if (*number == 0) {
        struct link link = {
            .parent = parent, .function = function, .node = call_tree_link(tree, parent, function)};

        link.caller = tree->nodes[parent].function;
        *number = g_array_append_val(worker->links, link)->len - 1;
    }
    return (uint32_t)*number;
}

WALK_INLINE void enter_link(struct worker *worker, const struct walk *walk, struct call *call)
{
    uint32_t parent = link_of(worker, call_caller(walk, call))->node;
    uint32_t hash = (worker->hashes[(uint8_t)call[-1].shown_depth] + call->function) * 0x9e3779b1U;
    uint32_t *recent = &worker->recent[hash >> (32 - RECENT_BITS)];
    const struct link *link = &g_array_index(worker->links, struct link, *recent);

    if (G_UNLIKELY(link->parent != parent || link->function != call->function))
        *recent = find_link(worker, parent, call->function);
    call->tag = *recent;
    worker->hashes[(uint8_t)call->shown_depth] = hash;
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = worker_of(walk);

    if (worker->job.wants_paths)
        enter_link(worker, walk, call);
    if (worker->job.wants_calls)
        durations_enter(worker->durations, walk, call);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    const struct worker *worker = worker_of(walk);

    if (worker->job.wants_paths)
        profile_sums_count(&link_of(worker, call)->sums, walk, call);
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
    const struct worker *worker = worker_of(walk);

    if (worker->job.wants_calls)
        durations_add_batch(worker->durations, batch);
    if (!worker->job.wants_paths)
        return;
    counted_add_batch(worker->tree->counted, link_of(worker, counted_caller(walk->top))->node, walk,
                      batch);
    call_graph_add_batch(worker->graph, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    const struct worker *worker = worker_of(walk);

    if (!worker->job.wants_paths)
        return;
    counted_add_spot_check(worker->tree->counted, link_of(worker, counted_caller(check - 1))->node,
                           walk, batch, check);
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

static void *create_worker(void *result)
{
    const struct job *job = result;
    const struct overview *overview = job->overview;
    struct worker *worker = g_new0(struct worker, 1);

    worker->job = *job;
    pair_map_init(&worker->numbers);
    worker->links = g_array_set_size(g_array_new(false, true, sizeof(struct link)), 1);
    /* No call may find the root's link. */
    g_array_index(worker->links, struct link, 0).parent = UINT32_MAX;
    worker->tree = call_tree_new(overview->graph->trace, RECURSION_FOLDED);
    worker->graph = call_graph_new(overview->graph->trace);
    worker->durations = new_durations();
    worker->timeline = timeline_fork(overview->timeline);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    struct overview *overview = ((struct job *)result)->overview;
    g_autofree struct worker *worker = state;

    for (guint i = 1; i < worker->links->len; i++) {
        const struct link *link = &g_array_index(worker->links, struct link, i);
        struct call_node *node = &worker->tree->nodes[link->node];

        node->calls += link->sums.calls;
        node->seen |= link->sums.seen;
        duration_add(&node->self, link->sums.self);
        node->total.variance_us2 += link->sums.total.variance_us2;
        node->total.wait_variance_us2 += link->sums.total.wait_variance_us2;
        profile_sums_add(&call_graph_edge(overview->graph, link->caller, node->function)->sums,
                         &link->sums);
    }
    g_array_unref(worker->links);
    pair_map_deinit(&worker->numbers);
    call_graph_merge(overview->graph, worker->graph);
    call_tree_merge(overview->tree, worker->tree);
    durations_merge(overview->durations, worker->durations);
    timeline_merge(overview->timeline, worker->timeline);
}

/* Pruning and inverting use `total` and `outermost`, so those are set to the widths to be drawn. */
static void weigh_by_width(struct call_tree *tree)
{
    bool has_times = trace_has_wall_time(tree->trace);

    for (uint32_t i = 0; i < tree->count; i++) {
        struct call_node *node = &tree->nodes[i];

        if (!has_times)
            node->self = (struct duration){.wall_ns = (int64_t)node->calls};
        node->branch = node->outermost = node->self;
    }
    for (uint32_t i = tree->count; i-- > 0;) {
        struct call_node *node = &tree->nodes[i];

        duration_copy_variance(&node->branch, node->total);
        node->total = node->branch;
        if (i > 0)
            duration_add(&tree->nodes[node->parent].branch, node->branch);
    }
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

    weigh_by_width(tree);
    if (tree->count > LARGE_TREE_NODES)
        limits.total_ns = tree->nodes[0].branch.wall_ns / INVERTED_PARTS + 1;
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
