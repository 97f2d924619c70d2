/* The walk keeps the first one's query and begins at the start of a block, so its times are exactly
 * the same. Each piece of a wanted call gets a breakdown of its own. At the piece's end that is
 * added to the call's, and to that of any wanted piece further out. */
#include "analysis/calls/breakdown_walk.h"

#include "analysis/choice.h"
#include "common/base/compare.h"
#include "symbols/sorted.h"
#include "trace/sample_frames.h"
#include "trace/walk_parallel.h"
#include "trace/walk_values.h"

struct target {
    uint32_t function;
    struct stay stay;
    int64_t call_end_ns;
    struct breakdown *breakdown;
};

struct job {
    GArray *targets;  /* In the order of compare_targets(). */
    bool *has_target; /* By function. */
    uint32_t function_count;
    struct choice shown;
    GMutex lock; /* Guards the targets' breakdowns. */
};

struct open_piece {
    const struct target *target;
    struct breakdown *breakdown;
    size_t depth;
    uint32_t outer_node; /* Its node in the breakdown of the piece further out. */
};

/* Within an open piece, the tag of a call is its node in the breakdown of the innermost. */
struct worker {
    struct job *job;
    GArray *pieces;              /* struct open_piece, the outermost first. */
    struct breakdown *breakdown; /* Of the innermost piece, or NULL. */
    size_t depth;                /* Of the same. */
    struct choice shown;
    struct sample_frames frames;
    GArray *callers; /* Those that were listed last, or NULL. */

    /* See DWELL_SAMPLE_BLOCKED. */
    bool is_blocked;
    uint32_t blocked_node;
    int64_t last_wait_ns, last_wait_end_ns;
};

static int compare_targets(const void *a, const void *b)
{
    const struct target *left = a, *right = b;

    if (left->function != right->function)
        return COMPARE(left->function, right->function);
    if (left->stay.thread != right->stay.thread)
        return COMPARE(left->stay.thread->index, right->stay.thread->index);
    if (left->stay.depth != right->stay.depth)
        return COMPARE(left->stay.depth, right->stay.depth);
    if (left->stay.span.start_ns != right->stay.span.start_ns)
        return COMPARE(left->stay.span.start_ns, right->stay.span.start_ns);
    return COMPARE(left->stay.span.end_ns, right->stay.span.end_ns);
}

/* The stay within which a piece begins, or NULL. */
static const struct target *find_target(const struct job *job, const struct walk *walk,
                                        const struct call *call)
{
    struct target wanted = {
        .function = call->function,
        .stay = {walk->thread, (uint32_t)(call - walk->stack), {call->start_ns, INT64_MAX}}};
    guint count = count_up_to(job->targets, &wanted, compare_targets);
    const struct target *found =
        count > 0 ? &g_array_index(job->targets, struct target, count - 1) : NULL;

    if (found && found->function == call->function && found->stay.thread == walk->thread &&
        found->stay.depth == wanted.stay.depth &&
        call->start_ns < MAX(found->stay.span.end_ns, found->stay.span.start_ns + 1))
        return found;
    return NULL;
}

static void open_piece(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;
    struct open_piece piece = {find_target(worker->job, walk, call), NULL,
                               (size_t)(call - walk->stack), call->tag};

    if (!piece.target)
        return;
    worker->breakdown = piece.breakdown = breakdown_create(call->function);
    values_add(&piece.breakdown->arguments, walk_arguments(walk, call));
    worker->depth = piece.depth;
    g_array_append_val(worker->pieces, piece);
    call->tag = 0;
}

/* Neighbouring calls often have the same callers. They share the list, as a stack can be deep. */
static GArray *list_callers(struct walk *walk, const struct call *call)
{
    struct worker *worker = walk->state;
    g_autoptr(GArray) callers = g_array_sized_new(false, false, sizeof(uint32_t), 1);
    const GArray *last = worker->callers;

    for (const struct call *frame = walk->stack + 1; frame < call; frame++) {
        if (!(frame->flags & CALL_VISIBILITY))
            g_array_append_val(callers, frame->function);
    }
    if (!last || last->len != callers->len ||
        memcmp(last->data, callers->data, last->len * sizeof(uint32_t)) != 0) {
        g_clear_pointer(&worker->callers, g_array_unref);
        worker->callers = g_steal_pointer(&callers);
    }
    return g_array_ref(worker->callers);
}

static void close_piece(struct walk *walk, const struct call *call)
{
    struct worker *worker = walk->state;
    GArray *pieces = worker->pieces;
    struct open_piece piece = g_array_index(pieces, struct open_piece, pieces->len - 1);
    struct breakdown *whole = piece.target->breakdown;

    /* Otherwise it is another call, which began in the same tick. */
    if (call_is_whole(call) ? walk->now_ns == piece.target->call_end_ns
                            : walk->now_ns <= piece.target->call_end_ns) {
        g_mutex_lock(&worker->job->lock);
        breakdown_add(whole, 0, piece.breakdown);
        if (call->flags & CALL_NEW) {
            g_array_unref(whole->callers);
            whole->callers = list_callers(walk, call);
        }
        values_add(&whole->arguments, values_of(piece.breakdown->arguments));
        values_add(&whole->return_value, walk_return_value(walk, call));
        g_mutex_unlock(&worker->job->lock);
    }
    worker->breakdown = NULL;
    if (g_array_set_size(pieces, pieces->len - 1)->len > 0) {
        const struct open_piece *outer = &g_array_index(pieces, struct open_piece, pieces->len - 1);

        worker->breakdown = outer->breakdown;
        worker->depth = outer->depth;
        breakdown_add(outer->breakdown, piece.outer_node, piece.breakdown);
    }
    breakdown_destroy(piece.breakdown);
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;
    const struct job *job = worker->job;

    worker->is_blocked = false;
    if (worker->breakdown)
        call->tag = breakdown_link(worker->breakdown, call_caller(walk, call)->tag, call->function,
                                   (call->flags & CALL_NEW) != 0);
    if (G_UNLIKELY(call->function < job->function_count && job->has_target[call->function]))
        open_piece(walk, call);
}

/* What is neither a call's self time nor in its shown callees is that of omitted ones. */
static void count_omitted(struct walk *walk, const struct call *call, bool is_piece)
{
    struct worker *worker = walk->state;
    struct duration total = call_total(walk, call);
    struct duration *omitted = &breakdown_node(worker->breakdown, call->tag)->omitted;

    duration_add(omitted, duration_between(call->self, total));
    if (is_piece)
        close_piece(walk, call);
    if (worker->breakdown) {
        omitted = &breakdown_node(worker->breakdown, call_caller(walk, call)->tag)->omitted;
        *omitted = duration_between(total, *omitted);
    }
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;
    bool is_piece = call == walk->stack + worker->depth;

    worker->is_blocked = false;
    if (!worker->breakdown)
        return;
    duration_add(&breakdown_node(worker->breakdown, call->tag)->self, call->self);
    if (G_UNLIKELY(walk->query->functions || walk->query->modules))
        count_omitted(walk, call, is_piece);
    else if (G_UNLIKELY(is_piece))
        close_piece(walk, call);
}

WALK_DEFINE_LOOP(breakdown_loop, on_enter, on_leave)

/* The call whose self time passes now, if it is shown and within an open piece. */
static const struct call *find_holder(const struct walk *walk)
{
    const struct worker *worker = walk->state;
    const struct call *holder = walk_owning_call(walk);

    return worker->breakdown && !(holder->flags & CALL_VISIBILITY) ? holder : NULL;
}

/* The node of the innermost shown function of a sample. */
static uint32_t link_sample(struct walk *walk, uint32_t node, const struct dwell_sample *sample)
{
    struct worker *worker = walk->state;

    sample_frames_resolve(&worker->frames, walk, sample);

    const struct frame_group *below = sample_frames_group(&worker->frames, 0);
    const uint32_t *functions = sample_frames_functions(&worker->frames, below);

    for (uint32_t i = 0; i < below->count; i++) {
        if (choice_has(&worker->shown, functions[i])) {
            node = breakdown_link(worker->breakdown, node, functions[i], 0);
            breakdown_node(worker->breakdown, node)->is_sampled = true;
        }
    }
    return node;
}

static void on_sample(struct walk *walk, const struct dwell_sample *sample)
{
    struct worker *worker = walk->state;
    const struct call *holder = find_holder(walk);

    worker->is_blocked = holder && sample->kind == DWELL_SAMPLE_BLOCKED;
    if (!holder)
        return;

    uint32_t node = link_sample(walk, holder->tag, sample);

    if (!worker->is_blocked) {
        breakdown_add_sample(worker->breakdown, holder->tag, node, sample->weight_ns, 0);
    } else if (worker->last_wait_end_ns == walk->now_ns) {
        breakdown_add_sample(worker->breakdown, holder->tag, node, 0,
                             MIN(worker->last_wait_ns, sample->weight_ns));
        worker->last_wait_ns = 0;
    }
    worker->blocked_node = node;
}

static void on_waited(struct walk *walk, G_GNUC_UNUSED int64_t since_ns, struct duration wait)
{
    struct worker *worker = walk->state;
    const struct call *holder = find_holder(walk);

    if (holder && worker->is_blocked)
        breakdown_add_sample(worker->breakdown, holder->tag, worker->blocked_node, 0, wait.wait_ns);
    worker->last_wait_ns = worker->is_blocked ? 0 : wait.wait_ns;
    worker->last_wait_end_ns = walk->now_ns;
    worker->is_blocked = false;
}

static void on_mark(struct walk *walk, const char *text)
{
    struct worker *worker = walk->state;

    if (worker->breakdown)
        breakdown_add_mark(worker->breakdown, walk->now_ns, text);
}

static void *create_worker(void *result)
{
    struct worker *worker = g_new0(struct worker, 1);

    worker->job = result;
    worker->pieces = g_array_new(false, false, sizeof(struct open_piece));
    worker->shown = worker->job->shown;
    sample_frames_init(&worker->frames, NULL);
    return worker;
}

static void destroy_worker(G_GNUC_UNUSED void *result, void *state)
{
    g_autofree struct worker *worker = state;

    g_array_unref(worker->pieces);
    g_clear_pointer(&worker->callers, g_array_unref);
    choice_deinit(&worker->shown);
    sample_frames_deinit(&worker->frames);
}

static int compare_tasks(const void *a, const void *b)
{
    const struct task *left = a, *right = b;

    return left->thread != right->thread ? COMPARE(left->thread->index, right->thread->index)
                                         : COMPARE(left->first, right->first);
}

/* The blocks that hold the targets, each of them once. */
static GArray *plan_tasks(const GArray *targets)
{
    GArray *array = g_array_set_size(g_array_new(false, true, sizeof(struct task)), targets->len);
    struct task *tasks = (void *)array->data;
    guint count = 0;

    for (guint i = 0; i < targets->len; i++) {
        struct stay stay = g_array_index(targets, struct target, i).stay;
        struct query query = {.range = {stay.span.start_ns, stay.span.end_ns + 1}};

        tasks[i].thread = stay.thread;
        walk_find_blocks(&query, stay.thread, &tasks[i].first, &tasks[i].end);
    }
    g_array_sort(array, compare_tasks);
    for (guint i = 0; i < array->len; i++) {
        struct task *last = count > 0 ? &tasks[count - 1] : NULL;

        if (last && last->thread == tasks[i].thread && tasks[i].first <= last->end)
            last->end = MAX(last->end, tasks[i].end);
        else if (tasks[i].first < tasks[i].end)
            tasks[count++] = tasks[i];
    }
    return g_array_set_size(array, count);
}

static void add_targets(struct job *job, const struct whole_call *call, struct breakdown *breakdown)
{
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(struct stay));

    whole_call_list_stays(call, stays);
    for (guint i = 0; i < stays->len; i++) {
        struct target target = {call->function, g_array_index(stays, struct stay, i),
                                call->span.end_ns, breakdown};

        g_array_append_val(job->targets, target);
    }
    job->has_target[call->function] = true;
}

static bool is_shown(struct trace *trace, const struct function *function, const void *query)
{
    return query_visibility(query, trace, function) == VISIBILITY_SHOWN;
}

GHashTable *breakdowns_create(struct trace *trace, const struct query *query,
                              const GPtrArray *calls)
{
    static const struct visitor visitor = {WALK_VISIT(breakdown_loop, on_enter, on_leave),
                                           .wants_values = true,
                                           .mark = on_mark,
                                           .waited = on_waited,
                                           .sample = on_sample,
                                           .create = create_worker,
                                           .merge = destroy_worker};
    GHashTable *breakdowns =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)breakdown_destroy);
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct target));
    g_autofree bool *has_target = g_new0(bool, trace_function_count(trace));
    struct job job = {.targets = targets,
                      .has_target = has_target,
                      .function_count = trace_function_count(trace),
                      .shown = {.trace = trace, .test = is_shown, .context = query}};

    for (guint i = 0; i < calls->len; i++) {
        const struct whole_call *call = calls->pdata[i];
        struct breakdown *breakdown = breakdown_create(call->function);

        g_hash_table_insert(breakdowns, calls->pdata[i], breakdown);
        add_targets(&job, call, breakdown);
    }
    g_array_sort(targets, compare_targets);

    g_autoptr(GArray) tasks = plan_tasks(targets);

    g_mutex_init(&job.lock);
    tasks_run(tasks, trace, query, &visitor, &job, NULL, NULL);
    g_mutex_clear(&job.lock);
    for (guint i = 0; i < calls->len; i++)
        breakdown_finish(g_hash_table_lookup(breakdowns, calls->pdata[i]));
    return breakdowns;
}
