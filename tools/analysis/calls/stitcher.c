#include "analysis/calls/stitcher.h"

#include "common/base/compare.h"

/* Where one piece of a call meets the next: at a depth of a thread, or in a suspended context. */
struct seam {
    const void *owner; /* The thread, or for a context the process. */
    uint64_t place;
    uint32_t function;
    bool is_context;
};

/* Consecutive pieces. Its flags say whether it has the call's beginning, and its end. */
struct fragment {
    struct whole_call call;
    struct seam head, tail;
    GArray *bystanders; /* struct bystander: those below it, or NULL. */
};

/* A frame that did nothing in a whole stretch but wait for one callee. Its piece has the span and
 * the total of a fragment above it. A deep stack has a million of these in every stretch. */
struct bystander {
    uint32_t function, depth;
    uint32_t callee; /* 0 if callees are not listed. */
};

struct stitcher {
    whole_call_sink *sink;
    void *context;
    GPtrArray *open;       /* For each open piece that is not new, what went before it, or NULL. */
    GHashTable *suspended; /* From a seam to a GQueue of fragments, the outermost call first. */
    GPtrArray *loose;      /* For stitcher_finish(). */
};

static struct seam seam_at(const struct walk *walk, const struct call *call, bool is_context)
{
    if (is_context)
        return (struct seam){walk->thread->process, walk->context, call->function, true};
    return (struct seam){walk->thread, (uint64_t)(call - walk->stack), call->function, false};
}

static guint hash_seam(const void *key)
{
    const struct seam *seam = key;

    return (g_direct_hash(seam->owner) * 31 + g_int64_hash(&seam->place)) * 31 + seam->function;
}

static gboolean seams_are_equal(const void *a, const void *b)
{
    const struct seam *left = a, *right = b;

    return left->owner == right->owner && left->place == right->place &&
           left->function == right->function;
}

struct stitcher *stitcher_create(whole_call_sink *sink, void *context)
{
    struct stitcher *stitcher = g_new(struct stitcher, 1);

    *stitcher = (struct stitcher){
        .sink = sink,
        .context = context,
        .open = g_ptr_array_new(),
        .suspended =
            g_hash_table_new_full(hash_seam, seams_are_equal, g_free, (GDestroyNotify)g_queue_free),
        .loose = g_ptr_array_new(),
    };
    return stitcher;
}

void stitcher_destroy(struct stitcher *stitcher)
{
    g_ptr_array_unref(stitcher->open);
    g_hash_table_unref(stitcher->suspended);
    g_ptr_array_unref(stitcher->loose);
    g_free(stitcher);
}

static GQueue *queue_at(struct stitcher *stitcher, const struct seam *seam)
{
    GQueue *queue = g_hash_table_lookup(stitcher->suspended, seam);

    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(stitcher->suspended, g_memdup2(seam, sizeof *seam), queue);
    }
    return queue;
}

static struct fragment *take_suspended(struct stitcher *stitcher, const struct seam *seam)
{
    GQueue *queue = g_hash_table_lookup(stitcher->suspended, seam);
    struct fragment *fragment = queue ? g_queue_pop_head(queue) : NULL;

    if (queue && g_queue_is_empty(queue))
        g_hash_table_remove(stitcher->suspended, seam);
    return fragment;
}

/* Nothing more will be joined to it. */
static void release(struct stitcher *stitcher, struct fragment *fragment)
{
    if (fragment->call.flags & CALL_NEW)
        stitcher->sink(stitcher->context, &fragment->call);
    else
        whole_call_clear(&fragment->call);
    g_free(fragment);
}

/* For a piece whose earlier ones are not at hand. */
static struct fragment *new_sequel(const struct walk *walk, const struct call *call)
{
    struct fragment *fragment = g_new(struct fragment, 1);

    *fragment = (struct fragment){
        .call = {.function = call->function,
                 .depth = (uint32_t)(call - walk->stack),
                 .span = {call->start_ns, call->start_ns}},
        .head = seam_at(walk, call, call->flags & CALL_RESUMED),
    };
    return fragment;
}

void stitcher_enter(struct stitcher *stitcher, const struct walk *walk, const struct call *call)
{
    struct fragment *before = NULL;

    if (call->flags & CALL_RESUMED) {
        struct seam seam = seam_at(walk, call, true);

        before = take_suspended(stitcher, &seam);
        before = before ? before : new_sequel(walk, call);
    }
    g_ptr_array_add(stitcher->open, before);
}

static bool are_equal(struct duration a, struct duration b)
{
    return a.wall_ns == b.wall_ns && a.wait_ns == b.wait_ns;
}

/* Whether the piece is a bystander of `above`. */
static bool stands_by(const struct fragment *above, const struct walk *walk,
                      const struct call *call, struct callee_list callees)
{
    struct duration total = call_total(walk, call);

    if (call->flags & CALL_ENDING_FLAGS || !are_equal(call->self, (struct duration){0}) ||
        callees.count > 1 ||
        (callees.count == 1 &&
         (callees.items->calls > 0 || !are_equal(callees.items->total, total))))
        return false;
    return !(above->call.flags & CALL_NEW) && above->head.owner == walk->thread &&
           above->call.span.start_ns == call->start_ns && above->call.span.end_ns == walk->now_ns &&
           call->start_ns < walk->now_ns && are_equal(above->call.total, total);
}

static bool add_bystander(struct stitcher *stitcher, const struct walk *walk,
                          const struct call *call, struct callee_list callees)
{
    const GPtrArray *loose = stitcher->loose;
    struct fragment *above = loose->len > 0 ? loose->pdata[loose->len - 1] : NULL;

    if (!above || !stands_by(above, walk, call, callees))
        return false;

    struct bystander bystander = {call->function, (uint32_t)(call - walk->stack),
                                  callees.count > 0 ? callees.items->function : 0};

    if (!above->bystanders)
        above->bystanders = g_array_new(false, false, sizeof bystander);
    g_array_append_val(above->bystanders, bystander);
    return true;
}

void stitcher_leave(struct stitcher *stitcher, const struct walk *walk, const struct call *call,
                    struct callee_list callees)
{
    /* A host's frames have no beginning to wait for, and come with every call into a plugin. */
    bool is_host = trace_function(walk->trace, call->function)->kind == FUNCTION_HOST;
    struct fragment *fragment;

    if (call->flags & CALL_NEW) {
        fragment = g_new0(struct fragment, 1);
        fragment->call = whole_call_from_piece(walk, call, callees);
    } else {
        fragment = g_ptr_array_remove_index(stitcher->open, stitcher->open->len - 1);
        if (!fragment && !is_host && add_bystander(stitcher, walk, call, callees))
            return;

        struct whole_call piece = whole_call_from_piece(walk, call, callees);

        fragment = fragment ? fragment : new_sequel(walk, call);
        whole_call_extend(&fragment->call, &piece);
    }
    fragment->tail = seam_at(walk, call, call->flags & CALL_SUSPENDED);
    if ((fragment->call.flags & CALL_NEW && call->flags & CALL_ENDED) || is_host)
        release(stitcher, fragment);
    else if (call->flags & CALL_SUSPENDED)
        g_queue_push_head(queue_at(stitcher, &fragment->tail), fragment);
    else
        g_ptr_array_add(stitcher->loose, fragment);
}

void stitcher_end_stretch(struct stitcher *stitcher)
{
    GHashTableIter iter;
    void *queue;

    g_hash_table_iter_init(&iter, stitcher->suspended);
    while (g_hash_table_iter_next(&iter, NULL, &queue))
        while (!g_queue_is_empty(queue))
            g_ptr_array_add(stitcher->loose, g_queue_pop_head(queue));
    g_hash_table_remove_all(stitcher->suspended);
}

void stitcher_merge(struct stitcher *stitcher, struct stitcher *part)
{
    stitcher_end_stretch(part);
    for (guint i = 0; i < part->loose->len; i++)
        g_ptr_array_add(stitcher->loose, part->loose->pdata[i]);
    g_ptr_array_set_size(part->loose, 0);
}

static int compare_fragments(const void *a, const void *b)
{
    const struct whole_call *left = &(*(struct fragment *const *)a)->call;
    const struct whole_call *right = &(*(struct fragment *const *)b)->call;

    if (left->span.start_ns != right->span.start_ns)
        return COMPARE(left->span.start_ns, right->span.start_ns);
    if (left->depth != right->depth)
        return COMPARE(left->depth, right->depth);
    return COMPARE(left->span.end_ns, right->span.end_ns);
}

/* Where a fragment waits that was cut at a depth. `stacks` has an array for each thread. */
static struct fragment **cut_at(GHashTable *stacks, const struct seam *seam)
{
    GPtrArray *stack = g_hash_table_lookup(stacks, seam->owner);

    if (!stack) {
        stack = g_ptr_array_new();
        g_hash_table_insert(stacks, (void *)seam->owner, stack);
    }
    if (seam->place >= stack->len)
        g_ptr_array_set_size(stack, (int)seam->place + 1);
    return (struct fragment **)&stack->pdata[seam->place];
}

static struct fragment *take_before(struct stitcher *stitcher, GHashTable *stacks,
                                    const struct fragment *fragment)
{
    if (fragment->call.flags & CALL_NEW)
        return NULL;
    if (fragment->head.is_context)
        return take_suspended(stitcher, &fragment->head);

    struct fragment **cut = cut_at(stacks, &fragment->head);
    return *cut && (*cut)->call.function == fragment->call.function ? g_steal_pointer(cut) : NULL;
}

static void join(struct stitcher *stitcher, GHashTable *stacks, struct fragment *fragment)
{
    struct fragment *before = take_before(stitcher, stacks, fragment);

    if (before) {
        whole_call_extend(&before->call, &fragment->call);
        before->tail = fragment->tail;
        g_free(fragment);
        fragment = before;
    }
    if (fragment->call.flags & CALL_ENDED) {
        release(stitcher, fragment);
    } else if (fragment->tail.is_context) {
        g_queue_push_tail(queue_at(stitcher, &fragment->tail), fragment);
    } else {
        struct fragment **cut = cut_at(stacks, &fragment->tail);

        /* A depth holds one call at a time: one that still waits there ended in a gap. */
        if (*cut)
            release(stitcher, *cut);
        *cut = fragment;
    }
}

static void join_bystanders(struct stitcher *stitcher, GHashTable *stacks, struct fragment *above)
{
    g_autoptr(GArray) bystanders = g_steal_pointer(&above->bystanders);

    for (guint i = 0; bystanders && i < bystanders->len; i++) {
        const struct bystander *bystander = &g_array_index(bystanders, struct bystander, i);
        struct seam seam = {above->head.owner, bystander->depth, bystander->function, false};
        struct callee_time callee = {.function = bystander->callee, .total = above->call.total};
        struct fragment *fragment = g_new(struct fragment, 1);

        *fragment = (struct fragment){.call = {.function = bystander->function,
                                               .depth = bystander->depth,
                                               .span = above->call.span,
                                               .total = above->call.total},
                                      .head = seam,
                                      .tail = seam};
        whole_call_add_callees(&fragment->call,
                               (struct callee_list){&callee, bystander->callee != 0});
        join(stitcher, stacks, fragment);
    }
}

static void loosen_stack(G_GNUC_UNUSED void *thread, void *frames, void *loose)
{
    g_autoptr(GPtrArray) stack = frames;

    for (guint depth = 0; depth < stack->len; depth++)
        if (stack->pdata[depth])
            g_ptr_array_add(loose, stack->pdata[depth]);
}

void stitcher_finish(struct stitcher *stitcher)
{
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    GPtrArray *loose = stitcher->loose;

    stitcher_end_stretch(stitcher);
    g_ptr_array_sort(loose, compare_fragments);
    for (guint i = 0; i < loose->len; i++) {
        join_bystanders(stitcher, stacks, loose->pdata[i]);
        join(stitcher, stacks, loose->pdata[i]);
    }
    g_ptr_array_set_size(loose, 0);

    /* What is left never ended. */
    stitcher_end_stretch(stitcher);
    g_hash_table_foreach(stacks, loosen_stack, loose);
    g_ptr_array_sort(loose, compare_fragments);
    for (guint i = 0; i < loose->len; i++)
        release(stitcher, loose->pdata[i]);
    g_ptr_array_set_size(loose, 0);
}
