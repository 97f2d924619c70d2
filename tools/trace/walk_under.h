/* The query's `under`: shows only the calls of the functions that match, and all that they call.
 *
 * A call is CALL_UNDER if its function matches or its caller is CALL_UNDER. That depends only on
 * the stack, so it is the same in every piece of the call. Any other call is omitted. Every
 * function of such a query is CALL_FILTERED, which takes its calls off the inner loop's usual
 * branch, so other queries pay nothing.
 *
 * A counted call has no stack. See under_survey.h for how batches are divided. */
#pragma once

#include "trace/visitor.h"

/* Whether the query leaves out what happens in `call`, which may be the root. */
static inline bool walk_is_outside(const struct walk *walk, const struct call *call)
{
    return walk->query->under && !walk->query->shows_outside && !(call->flags & CALL_UNDER);
}

/* For walk_push() of a call that is CALL_FILTERED. Returns the flags that it gets. It is cold so
 * that the inner loop saves no registers for it. */
__attribute__((cold)) uint32_t walk_under_enter(struct walk *walk, const struct call *call,
                                                uint32_t flags);
/* For walk_pop() of a call that is CALL_MATCHES. */
void walk_under_leave(struct walk *walk, const struct call *call);
/* Cuts a batch down to its calls that are under a match. Returns false if none is left. */
bool walk_under_batch(struct walk *walk, struct batch *batch);
