#include "trace/whole_call.h"

#include "common/base/compare.h"

#include <stdlib.h>

static int compare_callees(const void *a, const void *b)
{
    const struct callee_time *left = a, *right = b;

    return COMPARE(left->function, right->function);
}

void whole_call_add_callees(struct whole_call *call, struct callee_list more)
{
    size_t known = call->callees.count, count = known;
    struct callee_time *items = call->callees.items;

    for (size_t i = 0; i < more.count; i++) {
        struct callee_time *same =
            known > 0 ? bsearch(&more.items[i], items, known, sizeof *items, compare_callees)
                      : NULL;

        if (same) {
            same->calls += more.items[i].calls;
            duration_add(&same->total, more.items[i].total);
            continue;
        }
        if (count == known)
            items = g_renew(struct callee_time, items, known + more.count - i);
        items[count++] = more.items[i];
    }
    if (count > known)
        qsort(items, count, sizeof *items, compare_callees);
    call->callees = (struct callee_list){items, count};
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

    whole_call_add_callees(&whole, callees);
    return whole;
}

struct whole_call whole_call_copy(const struct whole_call *call)
{
    struct whole_call copy = *call;

    copy.callees = (struct callee_list){0};
    whole_call_add_callees(&copy, call->callees);
    return copy;
}

void whole_call_clear(struct whole_call *call)
{
    g_clear_pointer(&call->callees.items, g_free);
    call->callees.count = 0;
}

void whole_call_extend(struct whole_call *call, struct whole_call *piece)
{
    call->flags = (call->flags & ~CALL_ENDING_FLAGS) | (piece->flags & CALL_ENDING_FLAGS);
    call->span.end_ns = piece->span.end_ns;
    duration_add(&call->self, piece->self);
    duration_add(&call->total, piece->total);
    whole_call_add_callees(call, piece->callees);
    whole_call_clear(piece);
}
