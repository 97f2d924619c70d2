#include "analysis/order/order.h"

#include "common/base/compare.h"

struct finder {
    GArray *firsts;  /* By function id. `thread` is NULL until it is called. */
    GArray *seen_in; /* By function id: the latest block range in which it was called. */
    uint32_t range;
    int64_t range_start_ns;
    uint64_t serial;
};

static int compare_first_calls(const void *a, const void *b)
{
    const struct first_call *left = a, *right = b;

    if (left->time_ns != right->time_ns)
        return COMPARE(left->time_ns, right->time_ns);
    if (left->thread != right->thread)
        return COMPARE(left->thread->index, right->thread->index);
    if (left->range_start_ns != right->range_start_ns)
        return COMPARE(left->range_start_ns, right->range_start_ns);
    return COMPARE(left->serial, right->serial);
}

static void note_if_earlier(GArray *firsts, const struct first_call *call)
{
    struct first_call *first = &g_array_index(firsts, struct first_call, call->function);

    /* A function's real first call is always timed. An untimed call has the time of an earlier
     * event, so it can seem to come first, and must lose to a timed call. */
    if (!first->thread ||
        (call->is_untimed != first->is_untimed ? first->is_untimed
                                               : compare_first_calls(call, first) < 0))
        *first = *call;
}

WALK_INLINE void find_call(struct walk *walk, uint32_t function, bool is_untimed)
{
    struct finder *finder = walk->state;
    uint32_t *range = &g_array_index(finder->seen_in, uint32_t, function);

    if (G_LIKELY(*range == finder->range))
        return;
    *range = finder->range;
    note_if_earlier(finder->firsts,
                    &(struct first_call){function, walk->thread, walk->now_ns, is_untimed,
                                         finder->range_start_ns, finder->serial++});
}

WALK_INLINE void find_enter(struct walk *walk, struct call *call)
{
    find_call(walk, call->function, call->flags & CALL_UNTIMED);
}

/* A function that can only be counted has no entry, so its first batch stands in for one. */
static void find_batch(struct walk *walk, const struct batch *batch)
{
    find_call(walk, batch->function, false);
}

WALK_DEFINE_LOOP(find_loop, find_enter, walk_ignore)

static void find_reserve(struct walk *walk, uint32_t count)
{
    struct finder *finder = walk->state;

    g_array_set_size(finder->firsts, MAX(count, finder->firsts->len));
    g_array_set_size(finder->seen_in, finder->firsts->len);
}

static void find_begin(struct walk *walk)
{
    struct finder *finder = walk->state;

    finder->range++;
    finder->range_start_ns = walk->now_ns;
}

static void *create_finder(G_GNUC_UNUSED void *result)
{
    struct finder *finder = g_new0(struct finder, 1);

    finder->firsts = g_array_new(false, true, sizeof(struct first_call));
    finder->seen_in = g_array_new(false, true, sizeof(uint32_t));
    return finder;
}

static void merge_finder(void *result, void *state)
{
    GArray *firsts = result;
    struct finder *finder = state;

    g_array_set_size(firsts, MAX(firsts->len, finder->firsts->len));
    for (guint id = 0; id < finder->firsts->len; id++)
        if (g_array_index(finder->firsts, struct first_call, id).thread)
            note_if_earlier(firsts, &g_array_index(finder->firsts, struct first_call, id));
    g_array_unref(finder->firsts);
    g_array_unref(finder->seen_in);
    g_free(finder);
}

GArray *order_first_calls(struct trace *trace, const struct query *query)
{
    static const struct visitor visitor = {WALK_VISIT(find_loop, find_enter, walk_ignore),
                                           .reserve = find_reserve,
                                           .begin = find_begin,
                                           .counted = find_batch,
                                           .create = create_finder,
                                           .merge = merge_finder};
    GArray *firsts = g_array_new(false, true, sizeof(struct first_call));
    guint count = 0;

    walk_trace(trace, NULL, query, &visitor, firsts);
    for (guint id = 1; id < firsts->len; id++)
        if (g_array_index(firsts, struct first_call, id).thread)
            g_array_index(firsts, struct first_call, count++) =
                g_array_index(firsts, struct first_call, id);
    g_array_sort(g_array_set_size(firsts, count), compare_first_calls);
    return firsts;
}
