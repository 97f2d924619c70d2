/* A few calls of each function, chosen at random, of which one stands for its usual call.
 *
 * Those calls are kept whose start has the lowest hash. So the choice does not depend on how a walk
 * was split among cores, and every reading of a trace gives the same. */
#pragma once

#include "trace/whole_call.h"

struct selected_calls {
    uint64_t hash_max; /* No call with a greater hash is wanted. */
    GArray *calls;     /* struct whole_call, by hash. May be NULL. */
};

/* All zero is an empty one. */
struct selection {
    struct selected_calls *functions; /* By id. */
    uint32_t count;
};

void selection_deinit(struct selection *selection);
void selection_reserve(struct selection *selection, uint32_t count);
/* Keeps a copy of the call if it is wanted. */
void selection_offer(struct selection *selection, const struct whole_call *call);
void selection_add(struct selection *selection, const struct selection *more);
/* The call whose wall or CPU time is nearest to `time_ns`, or NULL if the function has none. */
const struct whole_call *selection_nearest(const struct selection *selection, uint32_t function,
                                           int64_t time_ns, bool by_cpu);

WALK_INLINE uint64_t selection_hash(int64_t start_ns)
{
    return (uint64_t)start_ns * UINT64_C(0x9e3779b97f4a7c15);
}

WALK_INLINE void selection_leave(struct selection *selection, const struct walk *walk,
                                 const struct call *call)
{
    if (G_UNLIKELY(selection_hash(call->start_ns) <=
                   selection->functions[call->function].hash_max)) {
        struct whole_call whole = whole_call_from_piece(walk, call);

        selection_offer(selection, &whole);
    }
}
