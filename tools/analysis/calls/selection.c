#include "analysis/calls/selection.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

/* Of so many calls, one is nearly always within five percentiles of the median. */
enum { SELECTED_CALLS = 48 };

void selection_deinit(struct selection *selection)
{
    for (uint32_t id = 0; id < selection->count; id++)
        g_clear_pointer(&selection->functions[id].calls, g_array_unref);
    g_free(selection->functions);
}

void selection_reserve(struct selection *selection, uint32_t count)
{
    if (count <= selection->count)
        return;
    count += count / 4;
    selection->functions = g_renew(struct selected_calls, selection->functions, count);
    while (selection->count < count)
        selection->functions[selection->count++] = (struct selected_calls){UINT64_MAX, NULL};
}

static uint64_t hash_of(const struct whole_call *call)
{
    return selection_hash(call->span.start_ns);
}

static int compare_hashes(const void *a, const void *b)
{
    return hash_of(a) != hash_of(b) ? COMPARE(hash_of(a), hash_of(b)) : whole_call_compare(a, b);
}

void selection_offer(struct selection *selection, const struct whole_call *call)
{
    selection_reserve(selection, call->function + 1);

    struct selected_calls *selected = &selection->functions[call->function];

    if (hash_of(call) > selected->hash_max || call->flags & CALL_ESTIMATED)
        return;
    if (!selected->calls) {
        selected->calls = g_array_new(false, false, sizeof *call);
        g_array_set_clear_func(selected->calls, (GDestroyNotify)whole_call_clear);
    }

    GArray *calls = selected->calls;
    struct whole_call copy = whole_call_copy(call);

    g_array_insert_vals(calls, count_up_to(calls, call, compare_hashes), &copy, 1);
    if (calls->len > SELECTED_CALLS) {
        g_array_set_size(calls, SELECTED_CALLS);
        selected->hash_max = hash_of(&g_array_index(calls, struct whole_call, calls->len - 1));
    }
}

void selection_add(struct selection *selection, const struct selection *more)
{
    for (uint32_t id = 0; id < more->count; id++) {
        const GArray *calls = more->functions[id].calls;

        for (guint i = 0; calls && i < calls->len; i++)
            selection_offer(selection, &g_array_index(calls, struct whole_call, i));
    }
}

const struct whole_call *selection_nearest(const struct selection *selection, uint32_t function,
                                           int64_t time_ns, bool by_cpu)
{
    const GArray *calls = function < selection->count ? selection->functions[function].calls : NULL;
    const struct whole_call *nearest = NULL;
    int64_t least_ns = INT64_MAX;

    for (guint i = 0; calls && i < calls->len; i++) {
        const struct whole_call *call = &g_array_index(calls, struct whole_call, i);
        int64_t off_ns = ABS(duration_on_clock(call->total, by_cpu).wall_ns - time_ns);

        if (off_ns < least_ns) {
            nearest = call;
            least_ns = off_ns;
        }
    }
    return nearest;
}
