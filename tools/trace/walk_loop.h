/* The walker's inner loop. It is in a header so that each visitor is compiled into its own copy.
 * Include walk.h, not this. */
#pragma once

#define WALK_INLINE static inline __attribute__((always_inline))

enum { WALK_FRACTION_BITS = 8 };

typedef void walk_callback(struct walk *walk, struct call *call);

/* An entry of a block's table, resolved. It is laid out like the start of a call. */
struct walk_origin {
    uint32_t function, group, flags, site;
};

/* Take one step that the loop cannot. Returns false when the rest of the block is not wanted. */
bool walk_rare_step(struct walk *walk);

WALK_INLINE void walk_charge(struct walk *walk, struct call *call, int64_t amount)
{
    int64_t *credit = &walk->credits[call->function];
    int64_t balance = *credit + amount;
    int64_t paid_ns = MAX(balance, 0) >> WALK_FRACTION_BITS;

    *credit = balance - (paid_ns << WALK_FRACTION_BITS);
    call->self.wall_ns += paid_ns;
    walk->clock.wall_ns += paid_ns;
}

WALK_INLINE void walk_push(struct walk *walk, struct call *call, const struct walk_origin *origin,
                           walk_callback *enter)
{
    uint32_t flags = origin->flags;

    walk->top = call;
    call->function = origin->function;
    call->group = origin->group;
    call->site = origin->site;
    call->start_ns = walk->now_ns;
    call->entered.wall_ns = walk->clock.wall_ns;
    call->entered.wait_ns = walk->clock.wait_ns;
    call->self = (struct duration){0};
    if (G_UNLIKELY(flags & (CALL_VISIBILITY | CALL_SURCHARGED))) {
        if (flags & CALL_SURCHARGED) {
            walk->credits[origin->function] -= walk->surcharge;
            walk->credits[call[-1].function] -= walk->surcharge;
        }
        if (flags & CALL_VISIBILITY) {
            call->flags = flags;
            call->anchor = call[-1].anchor;
            return;
        }
    }
    call->flags = flags | (walk->open_calls[origin->group]++ == 0 ? CALL_OUTERMOST : 0);
    call->anchor = (uint32_t)(call - walk->stack);
    enter(walk, call);
}

WALK_INLINE void walk_pop(struct walk *walk, struct call *call, uint32_t how, walk_callback *leave)
{
    if (G_LIKELY(!(call->flags & CALL_VISIBILITY))) {
        walk->open_calls[call->group]--;
        call->flags |= how;
        leave(walk, call);
    } else if ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED) {
        duration_add(&call[-1].self, call->self);
    }
    walk->top = call - 1;
}

/* A block's ticks end with a gap, so the loop needs no other bound. */
WALK_INLINE void walk_loop(struct walk *restrict walk, walk_callback *enter, walk_callback *leave)
{
    do {
        const uint16_t *op = walk->op;
        const uint8_t *ticks = walk->ticks;
        const struct walk_origin *origins = walk->origins;
        const int64_t step_cost = walk->step_cost;
        struct call *top = walk->top;

        for (; *ticks < DWELL_TICKS_UNTIMED && walk->now_ns < walk->boundary_ns; op++, ticks++) {
            int64_t passed_ns = (int64_t)*ticks * DWELL_TICK_NS;
            uint32_t origin = (uint32_t)*op - DWELL_OP_ENTER;
            int64_t amount = (passed_ns << WALK_FRACTION_BITS) - step_cost;

            if (*op == DWELL_OP_EXIT && G_LIKELY(top != walk->stack)) {
                walk->now_ns += passed_ns;
                walk_charge(walk, top, amount);
                walk_pop(walk, top--, CALL_ENDED, leave);
            } else if (G_LIKELY(origin < walk->origin_count && top != walk->stack_end)) {
                walk->now_ns += passed_ns;
                walk_charge(walk, top, amount);
                walk_push(walk, ++top, &origins[origin], enter);
            } else {
                break;
            }
        }
        walk->op = op;
        walk->ticks = ticks;
    } while (walk_rare_step(walk));
}
