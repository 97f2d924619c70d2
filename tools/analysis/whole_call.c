#include "analysis/whole_call.h"

#include "analysis/compare.h"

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
};

struct stitcher {
    whole_call_sink *sink;
    void *context;
    GPtrArray *open;     /* For each open piece that is not new, what went before it. */
    GHashTable *waiting; /* From a seam to a GQueue of fragments, the outermost call first. */
    GPtrArray *loose;    /* For stitcher_finish(). */
};

enum {
    ENDING_FLAGS = CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED | CALL_SUSPENDED,
};

static int compare_callees(const void *a, const void *b)
{
    const struct callee_time *left = a, *right = b;

    return COMPARE(left->function, right->function);
}

static void add_callees(struct whole_call *call, struct callee_list more)
{
    if (more.count == 0)
        return;
    if (!call->callees) {
        call->callees = g_array_new(false, false, sizeof *more.items);
        g_array_append_vals(call->callees, more.items, more.count);
        return;
    }
    g_array_sort(g_array_append_vals(call->callees, more.items, more.count), compare_callees);

    struct callee_time *items = (struct callee_time *)call->callees->data, *last = items;
    for (guint i = 1; i < call->callees->len; i++) {
        if (items[i].function == last->function) {
            last->calls += items[i].calls;
            duration_add(&last->total, items[i].total);
        } else {
            *++last = items[i];
        }
    }
    g_array_set_size(call->callees, last - items + 1);
}

struct whole_call whole_call_from_piece(const struct walk *walk, const struct call *call,
                                        struct callee_list callees)
{
    struct whole_call whole = {
        .function = call->function,
        .depth = (uint32_t)(call - walk->stack),
        .flags = call->flags,
        .thread = walk->thread,
        .span = {call->start_ns, walk->now_ns},
        .self = call->self,
        .total = call_total(walk, call),
    };

    add_callees(&whole, callees);
    return whole;
}

void whole_call_clear(struct whole_call *call)
{
    g_clear_pointer(&call->callees, g_array_unref);
}

/* Clears `piece`. */
static void extend(struct whole_call *call, struct whole_call *piece)
{
    call->flags = (call->flags & ~ENDING_FLAGS) | (piece->flags & ENDING_FLAGS);
    call->span.end_ns = piece->span.end_ns;
    duration_add(&call->self, piece->self);
    duration_add(&call->total, piece->total);
    if (piece->callees)
        add_callees(call, (struct callee_list){(void *)piece->callees->data, piece->callees->len});
    whole_call_clear(piece);
}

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
        .waiting =
            g_hash_table_new_full(hash_seam, seams_are_equal, g_free, (GDestroyNotify)g_queue_free),
        .loose = g_ptr_array_new(),
    };
    return stitcher;
}

void stitcher_destroy(struct stitcher *stitcher)
{
    g_ptr_array_unref(stitcher->open);
    g_hash_table_unref(stitcher->waiting);
    g_ptr_array_unref(stitcher->loose);
    g_free(stitcher);
}

static GQueue *queue_at(struct stitcher *stitcher, const struct seam *seam)
{
    GQueue *queue = g_hash_table_lookup(stitcher->waiting, seam);

    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(stitcher->waiting, g_memdup2(seam, sizeof *seam), queue);
    }
    return queue;
}

static struct fragment *take_waiting(struct stitcher *stitcher, const struct seam *seam)
{
    GQueue *queue = g_hash_table_lookup(stitcher->waiting, seam);
    struct fragment *fragment = queue ? g_queue_pop_head(queue) : NULL;

    if (queue && g_queue_is_empty(queue))
        g_hash_table_remove(stitcher->waiting, seam);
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

void stitcher_enter(struct stitcher *stitcher, const struct walk *walk, const struct call *call)
{
    struct seam seam = seam_at(walk, call, call->flags & CALL_RESUMED);
    struct fragment *before = seam.is_context ? take_waiting(stitcher, &seam) : NULL;

    if (!before) {
        before = g_new(struct fragment, 1);
        *before = (struct fragment){
            .call = {.function = call->function,
                     .depth = (uint32_t)(call - walk->stack),
                     .span = {call->start_ns, call->start_ns}},
            .head = seam,
        };
    }
    g_ptr_array_add(stitcher->open, before);
}

void stitcher_leave(struct stitcher *stitcher, const struct walk *walk, const struct call *call,
                    struct callee_list callees)
{
    struct whole_call piece = whole_call_from_piece(walk, call, callees);
    struct fragment *fragment;

    if (call->flags & CALL_NEW) {
        fragment = g_new0(struct fragment, 1);
        fragment->call = piece;
    } else {
        fragment = g_ptr_array_remove_index(stitcher->open, stitcher->open->len - 1);
        extend(&fragment->call, &piece);
    }
    fragment->tail = seam_at(walk, call, call->flags & CALL_SUSPENDED);

    /* The frames of a host have no beginning to wait for, and come with every call into a plugin.
     */
    if ((fragment->call.flags & CALL_NEW && call->flags & CALL_ENDED) ||
        trace_function(walk->trace, call->function)->kind == FUNCTION_HOST)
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

    g_hash_table_iter_init(&iter, stitcher->waiting);
    while (g_hash_table_iter_next(&iter, NULL, &queue))
        while (!g_queue_is_empty(queue))
            g_ptr_array_add(stitcher->loose, g_queue_pop_head(queue));
    g_hash_table_remove_all(stitcher->waiting);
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

static void join(struct stitcher *stitcher, struct fragment *fragment)
{
    struct fragment *before =
        fragment->call.flags & CALL_NEW ? NULL : take_waiting(stitcher, &fragment->head);

    if (before) {
        extend(&before->call, &fragment->call);
        before->tail = fragment->tail;
        g_free(fragment);
        fragment = before;
    }
    if (fragment->call.flags & CALL_ENDED) {
        release(stitcher, fragment);
        return;
    }

    /* A depth holds one call at a time: one that still waits there ended in a gap. */
    struct fragment *lost =
        fragment->tail.is_context ? NULL : take_waiting(stitcher, &fragment->tail);
    if (lost)
        release(stitcher, lost);
    g_queue_push_tail(queue_at(stitcher, &fragment->tail), fragment);
}

void stitcher_finish(struct stitcher *stitcher)
{
    GPtrArray *loose = stitcher->loose;

    stitcher_end_stretch(stitcher);
    g_ptr_array_sort(loose, compare_fragments);
    for (guint i = 0; i < loose->len; i++)
        join(stitcher, loose->pdata[i]);
    g_ptr_array_set_size(loose, 0);

    stitcher_end_stretch(stitcher);
    g_ptr_array_sort(loose, compare_fragments);
    for (guint i = 0; i < loose->len; i++)
        release(stitcher, loose->pdata[i]);
    g_ptr_array_set_size(loose, 0);
}
