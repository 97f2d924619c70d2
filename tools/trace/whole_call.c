#include "trace/whole_call.h"

#include "common/base/compare.h"

enum { STAYS_KEPT = 4096 };

struct whole_call whole_call_copy(const struct whole_call *call)
{
    struct whole_call copy = *call;

    copy.stays = call->stays ? g_array_copy(call->stays) : NULL;
    copy.values = NULL;
    values_add(&copy.values, values_of(call->values));
    return copy;
}

void whole_call_clear(struct whole_call *call)
{
    g_clear_pointer(&call->values, g_byte_array_unref);
    g_clear_pointer(&call->stays, g_array_unref);
}

void whole_call_list_stays(const struct whole_call *call, GArray *stays)
{
    if (call->stays)
        g_array_append_vals(stays, call->stays->data, call->stays->len);
    else
        g_array_append_vals(stays, &(struct stay){call->thread, call->depth, call->span}, 1);
}

static int compare_longest_first(const void *a, const void *b)
{
    struct span left = ((const struct stay *)a)->span, right = ((const struct stay *)b)->span;

    return COMPARE(right.end_ns - right.start_ns, left.end_ns - left.start_ns);
}

static void add_stays(struct whole_call *call, const struct whole_call *piece)
{
    if (!call->stays) {
        GArray *stays = g_array_new(false, false, sizeof(struct stay));

        whole_call_list_stays(call, stays);
        call->stays = stays;
    }
    whole_call_list_stays(piece, call->stays);
    call->lacks_stays |= piece->lacks_stays;
    if (call->stays->len > 2 * STAYS_KEPT) {
        g_array_sort(call->stays, compare_longest_first);
        g_array_set_size(call->stays, STAYS_KEPT);
        call->lacks_stays = true;
    }
}

void whole_call_extend(struct whole_call *call, struct whole_call *piece)
{
    if (call->flags & CALL_SUSPENDED || call->stays || piece->stays)
        add_stays(call, piece);
    call->flags = (call->flags & ~CALL_ENDING_FLAGS) | (piece->flags & CALL_ENDING_FLAGS);
    call->span.end_ns = piece->span.end_ns;
    duration_add(&call->self, piece->self);
    duration_add(&call->total, piece->total);
    values_add(&call->values, values_of(piece->values));
    whole_call_clear(piece);
}

int whole_call_compare(const struct whole_call *a, const struct whole_call *b)
{
    if (a->span.start_ns != b->span.start_ns)
        return COMPARE(a->span.start_ns, b->span.start_ns);
    if (a->thread != b->thread)
        return COMPARE(a->thread->index, b->thread->index);
    return a->depth != b->depth ? COMPARE(a->depth, b->depth)
                                : COMPARE(a->span.end_ns, b->span.end_ns);
}
