/* The stack of a walk: pushes and pops calls, and tells the visitor about those that are shown. */
#pragma once

#include "trace/walk_cost.h"
#include "trace/walk_origin.h"
#include "trace/walk_under.h"

#include <string.h>

/* Only a walk that is divided by samples has variances, and it never takes the inner loop. So that
 * loop leaves them at 0, and sets only the start of a struct duration. */
enum { WALK_MEASURED_BYTES = offsetof(struct duration, variance_us2) };
static_assert(sizeof(struct duration) == WALK_MEASURED_BYTES + 2 * sizeof(int64_t),
              "the variances are last");

/* Starts a block range, with the calls that are open at the start of `block`, all hidden. */
void walk_open_blocks(struct walk *walk, guint block);
/* Enters the open calls, when the walk reaches the start of the query's range. */
void walk_begin_showing(struct walk *walk);
/* Ends the block range, if there is one. `how` is added to the flags of the calls it leaves. */
void walk_close_blocks(struct walk *walk, uint32_t how);

/* For the slow path. Unlike walk_push() and walk_pop(), these check the ends of the stack. */
void walk_push_checked(struct walk *walk, struct walk_origin origin, uint32_t flags);
void walk_push_inherited(struct walk *walk, struct walk_origin origin, uint32_t flags);
void walk_pop_checked(struct walk *walk, uint64_t count, uint32_t how);

/* The call that owns the present moment: the innermost that is not folded, or the root. */
struct call *walk_owning_call(const struct walk *walk);
/* An instant, such as a mark, is shown if the call that made it is. One outside all calls matches
 * no filter by function, module or caller. */
bool walk_shows_instant(const struct walk *walk);

/* The case of walk_pop() for an inherited call, a spot check or a match of `under`, which is not
 * inlined. */
void walk_leave_rare(struct walk *walk, struct call *call, uint32_t how);

/* `call` is the free frame above the top. */
WALK_INLINE void walk_push(struct walk *walk, struct call *call, const struct walk_origin *origin,
                           uint32_t more_flags, walk_callback *enter)
{
    uint32_t flags = origin->flags | more_flags;

    walk->top = call;
    call->function = origin->function;
    call->group = origin->group;
    call->site = origin->site;
    call->start_ns = walk->now_ns;
    call->entered.wall_ns = walk->clock.wall_ns;
    call->entered.wait_ns = walk->clock.wait_ns;
    call->entered.cpu_error_ps = walk->clock.cpu_error_ps;
    call->entered.wait_error_ns = walk->clock.wait_error_ns;
    call->entered.runnable_ns = walk->clock.runnable_ns;
    memset(&call->self, 0, WALK_MEASURED_BYTES);
    if (G_UNLIKELY(flags & (CALL_VISIBILITY | CALL_SURCHARGED | CALL_FILTERED))) {
        if (flags & CALL_SURCHARGED) {
            walk_charge_trampoline(walk, call - 1);
            call->entered.cpu_error_ps = walk->clock.cpu_error_ps;
            walk_charge_trampoline(walk, call);
        }
        if (flags & CALL_FILTERED)
            flags = walk_under_enter(walk, call, flags);
        if (flags & CALL_VISIBILITY) {
            call->flags = flags;
            call->shown_depth = call[-1].shown_depth;
            return;
        }
    }
    call->flags = flags | (walk->open_calls[origin->group]++ == 0 ? CALL_OUTERMOST : 0);
    call->shown_depth = (uint32_t)(call - walk->stack);
    enter(walk, call);
}

/* `call` is the top. */
WALK_INLINE void walk_pop(struct walk *walk, struct call *call, uint32_t how, walk_callback *leave)
{
    const uint32_t rare = CALL_INHERITED | CALL_SPOT_CHECK | CALL_MATCHES;

    if (G_LIKELY(!(call->flags & (CALL_VISIBILITY | rare)))) {
        walk->open_calls[call->group]--;
        call->flags |= how;
        leave(walk, call);
    } else if (call->flags & rare) {
        walk_leave_rare(walk, call, how);
    } else if ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED) {
        duration_add(&call[-1].self, call->self);
    }
    walk->top = call - 1;
}
