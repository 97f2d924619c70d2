#include "trace/call_joiner.h"

#include "common/base/compare.h"

/* Where one piece of a call meets the next: at a depth of a thread's stack, or in a suspended
 * context. */
struct boundary {
    const void *owner; /* The thread, or for a context the process. */
    uint64_t place;    /* The depth, or the id of the context. */
    uint32_t function;
    bool is_context;
};

/* Consecutive pieces of one call, joined. CALL_NEW and CALL_ENDED in its flags say whether the
 * fragment includes the call's beginning and end. */
struct fragment {
    struct whole_call call;
    struct boundary head, tail;
    GArray *idle_frames; /* struct idle_frame: the idle callers of this call, or NULL. */
};

/* A frame that spent a whole block range inside one callee, so that its piece has the same span and
 * total as a fragment higher on the stack. A deep stack has a million such frames in every range,
 * so they are stored in less space than a fragment. */
struct idle_frame {
    uint32_t function, depth;
};

struct call_joiner {
    whole_call_sink *sink;
    void *context;
    /* For each open piece that is not CALL_NEW, the fragment that it continues, or NULL. */
    GPtrArray *open;
    GHashTable *suspended; /* From a boundary to a GQueue of fragments, the outermost call first. */
    GPtrArray *unjoined;   /* Fragments left for call_joiner_finish(). */
};

static struct boundary boundary_at(const struct walk *walk, const struct call *call,
                                   bool is_context)
{
    if (is_context)
        return (struct boundary){walk->thread->process, walk->context, call->function, true};
    return (struct boundary){walk->thread, (uint64_t)(call - walk->stack), call->function, false};
}

static guint hash_boundary(const void *key)
{
    const struct boundary *boundary = key;

    return (g_direct_hash(boundary->owner) * 31 + g_int64_hash(&boundary->place)) * 31 +
           boundary->function;
}

static gboolean boundaries_are_equal(const void *a, const void *b)
{
    const struct boundary *left = a, *right = b;

    return left->owner == right->owner && left->place == right->place &&
           left->function == right->function;
}

struct call_joiner *call_joiner_create(whole_call_sink *sink, void *context)
{
    struct call_joiner *joiner = g_new(struct call_joiner, 1);

    *joiner = (struct call_joiner){
        .sink = sink,
        .context = context,
        .open = g_ptr_array_new(),
        .suspended = g_hash_table_new_full(hash_boundary, boundaries_are_equal, g_free,
                                           (GDestroyNotify)g_queue_free),
        .unjoined = g_ptr_array_new(),
    };
    return joiner;
}

void call_joiner_destroy(struct call_joiner *joiner)
{
    g_ptr_array_unref(joiner->open);
    g_hash_table_unref(joiner->suspended);
    g_ptr_array_unref(joiner->unjoined);
    g_free(joiner);
}

static GQueue *queue_at(struct call_joiner *joiner, const struct boundary *boundary)
{
    GQueue *queue = g_hash_table_lookup(joiner->suspended, boundary);

    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(joiner->suspended, g_memdup2(boundary, sizeof *boundary), queue);
    }
    return queue;
}

static struct fragment *take_suspended(struct call_joiner *joiner, const struct boundary *boundary)
{
    GQueue *queue = g_hash_table_lookup(joiner->suspended, boundary);
    struct fragment *fragment = queue ? g_queue_pop_head(queue) : NULL;

    if (queue && g_queue_is_empty(queue))
        g_hash_table_remove(joiner->suspended, boundary);
    return fragment;
}

/* Disposes of a fragment that can grow no more. Without its beginning it is not a call. */
static void emit(struct call_joiner *joiner, struct fragment *fragment)
{
    if (fragment->call.flags & CALL_NEW)
        joiner->sink(joiner->context, &fragment->call);
    else
        whole_call_clear(&fragment->call);
    g_free(fragment);
}

/* Takes over `piece`, which has no earlier pieces that this joiner has seen. */
static struct fragment *new_fragment(const struct walk *walk, const struct call *call,
                                     struct whole_call piece)
{
    struct fragment *fragment = g_new(struct fragment, 1);

    *fragment = (struct fragment){.call = piece,
                                  .head = boundary_at(walk, call, call->flags & CALL_RESUMED)};
    return fragment;
}

void call_joiner_enter(struct call_joiner *joiner, const struct walk *walk, const struct call *call)
{
    struct fragment *before = NULL;

    if (call->flags & CALL_RESUMED) {
        struct boundary boundary = boundary_at(walk, call, true);

        before = take_suspended(joiner, &boundary);
        /* The context is known only now, so an empty fragment keeps it. */
        before = before ? before : new_fragment(walk, call, whole_call_from_piece(walk, call));
    }
    g_ptr_array_add(joiner->open, before);
}

static bool are_equal(struct duration a, struct duration b)
{
    return a.wall_ns == b.wall_ns && a.wait_ns == b.wait_ns && a.runnable_ns == b.runnable_ns;
}

/* Whether the piece is an idle frame that can be stored with the fragment `above`. */
static bool is_idle_below(const struct fragment *above, const struct walk *walk,
                          const struct call *call)
{
    struct duration total = call_total(walk, call);

    if (call->flags & CALL_ENDING_FLAGS || !are_equal(call->self, (struct duration){0}))
        return false;
    return !(above->call.flags & CALL_NEW) && above->head.owner == walk->thread &&
           above->call.span.start_ns == call->start_ns && above->call.span.end_ns == walk->now_ns &&
           call->start_ns < walk->now_ns && are_equal(above->call.total, total);
}

static bool add_idle_frame(struct call_joiner *joiner, const struct walk *walk,
                           const struct call *call)
{
    const GPtrArray *unjoined = joiner->unjoined;
    struct fragment *above = unjoined->len > 0 ? unjoined->pdata[unjoined->len - 1] : NULL;

    if (!above || !is_idle_below(above, walk, call))
        return false;

    struct idle_frame idle_frame = {call->function, (uint32_t)(call - walk->stack)};

    if (!above->idle_frames)
        above->idle_frames = g_array_new(false, false, sizeof idle_frame);
    g_array_append_val(above->idle_frames, idle_frame);
    return true;
}

void call_joiner_leave(struct call_joiner *joiner, const struct walk *walk, const struct call *call,
                       struct values values)
{
    /* Unwound frames have no beginning to wait for, and appear with every call into a plugin,
     * so they are not held. */
    bool is_unwound = trace_function(walk->trace, call->function)->kind == FUNCTION_UNWOUND;
    struct fragment *fragment = NULL;
    struct whole_call piece = whole_call_from_piece(walk, call);

    if (!(call->flags & CALL_NEW)) {
        fragment = g_ptr_array_remove_index(joiner->open, joiner->open->len - 1);
        if (!fragment && !is_unwound && add_idle_frame(joiner, walk, call))
            return;
    }
    values_add(&piece.values, values);
    if (fragment)
        whole_call_extend(&fragment->call, &piece);
    else
        fragment = new_fragment(walk, call, piece);
    fragment->tail = boundary_at(walk, call, call->flags & CALL_SUSPENDED);
    if ((fragment->call.flags & CALL_NEW && call->flags & CALL_ENDED) || is_unwound)
        emit(joiner, fragment);
    else if (call->flags & CALL_SUSPENDED)
        g_queue_push_head(queue_at(joiner, &fragment->tail), fragment);
    else
        g_ptr_array_add(joiner->unjoined, fragment);
}

void call_joiner_end_range(struct call_joiner *joiner)
{
    GHashTableIter iter;
    void *queue;

    g_hash_table_iter_init(&iter, joiner->suspended);
    while (g_hash_table_iter_next(&iter, NULL, &queue))
        while (!g_queue_is_empty(queue))
            g_ptr_array_add(joiner->unjoined, g_queue_pop_head(queue));
    g_hash_table_remove_all(joiner->suspended);
}

void call_joiner_merge(struct call_joiner *joiner, struct call_joiner *part)
{
    call_joiner_end_range(part);
    g_ptr_array_extend(joiner->unjoined, part->unjoined, NULL, NULL);
    g_ptr_array_set_size(part->unjoined, 0);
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

/* The slot in which a fragment that was cut at a depth waits for its continuation. `stacks` has an
 * array of slots for each thread. */
static struct fragment **cut_at(GHashTable *stacks, const struct boundary *boundary)
{
    GPtrArray *stack = g_hash_table_lookup(stacks, boundary->owner);

    if (!stack) {
        stack = g_ptr_array_new();
        g_hash_table_insert(stacks, (void *)boundary->owner, stack);
    }
    if (boundary->place >= stack->len)
        g_ptr_array_set_size(stack, (int)boundary->place + 1);
    return (struct fragment **)&stack->pdata[boundary->place];
}

static struct fragment *take_before(struct call_joiner *joiner, GHashTable *stacks,
                                    const struct fragment *fragment)
{
    if (fragment->call.flags & CALL_NEW)
        return NULL;
    if (fragment->head.is_context)
        return take_suspended(joiner, &fragment->head);

    struct fragment **cut = cut_at(stacks, &fragment->head);
    return *cut && (*cut)->call.function == fragment->call.function ? g_steal_pointer(cut) : NULL;
}

static void join(struct call_joiner *joiner, GHashTable *stacks, struct fragment *fragment)
{
    struct fragment *before = take_before(joiner, stacks, fragment);

    if (before) {
        whole_call_extend(&before->call, &fragment->call);
        before->tail = fragment->tail;
        g_free(fragment);
        fragment = before;
    }
    if (fragment->call.flags & CALL_ENDED) {
        emit(joiner, fragment);
    } else if (fragment->tail.is_context) {
        g_queue_push_tail(queue_at(joiner, &fragment->tail), fragment);
    } else {
        struct fragment **cut = cut_at(stacks, &fragment->tail);

        /* A depth holds one call at a time, so a call still in the slot ended in a gap of the
         * trace. */
        if (*cut)
            emit(joiner, *cut);
        *cut = fragment;
    }
}

static void join_idle_frames(struct call_joiner *joiner, GHashTable *stacks, struct fragment *above)
{
    g_autoptr(GArray) idle_frames = g_steal_pointer(&above->idle_frames);

    for (guint i = 0; idle_frames && i < idle_frames->len; i++) {
        const struct idle_frame *idle_frame = &g_array_index(idle_frames, struct idle_frame, i);
        struct boundary boundary = {above->head.owner, idle_frame->depth, idle_frame->function,
                                    false};
        struct fragment *fragment = g_new(struct fragment, 1);

        *fragment = (struct fragment){.call = {.function = idle_frame->function,
                                               .depth = idle_frame->depth,
                                               .thread = above->call.thread,
                                               .span = above->call.span,
                                               .total = above->call.total},
                                      .head = boundary,
                                      .tail = boundary};
        join(joiner, stacks, fragment);
    }
}

static void collect_stack(G_GNUC_UNUSED void *thread, void *frames, void *unjoined)
{
    g_autoptr(GPtrArray) stack = frames;

    for (guint depth = 0; depth < stack->len; depth++)
        if (stack->pdata[depth])
            g_ptr_array_add(unjoined, stack->pdata[depth]);
}

void call_joiner_finish(struct call_joiner *joiner)
{
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    GPtrArray *unjoined = joiner->unjoined;

    call_joiner_end_range(joiner);
    g_ptr_array_sort(unjoined, compare_fragments);
    for (guint i = 0; i < unjoined->len; i++) {
        join_idle_frames(joiner, stacks, unjoined->pdata[i]);
        join(joiner, stacks, unjoined->pdata[i]);
    }
    g_ptr_array_set_size(unjoined, 0);

    /* The calls that remain never ended. */
    call_joiner_end_range(joiner);
    g_hash_table_foreach(stacks, collect_stack, unjoined);
    g_ptr_array_sort(unjoined, compare_fragments);
    for (guint i = 0; i < unjoined->len; i++)
        emit(joiner, unjoined->pdata[i]);
    g_ptr_array_set_size(unjoined, 0);
}
