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

/* In 1/256 ns. */
struct walk_account {
    int64_t credit;    /* Negative while the function owes. */
    int32_t step_cost; /* Of the hook in each of its steps. */
    int32_t estimate;  /* Its self time in a call that was not timed. */
};

/* Take one step that the loop cannot. Returns false when the rest of the block is not wanted. */
bool walk_rare_step(struct walk *walk);
void walk_leave_inherited(struct walk *walk, struct call *call, uint32_t how);

/* The step of a visitor that has nothing to do on entering, or on leaving. */
WALK_INLINE void walk_ignore(G_GNUC_UNUSED struct walk *walk, G_GNUC_UNUSED struct call *call)
{
}

WALK_INLINE void walk_charge(struct walk *walk, struct call *call, int64_t amount)
{
    int64_t *credit = &walk->accounts[call->function].credit;
    int64_t balance = *credit + amount;
    int64_t paid_ns = MAX(balance, 0) >> WALK_FRACTION_BITS;

    *credit = balance - (paid_ns << WALK_FRACTION_BITS);
    call->self.wall_ns += paid_ns;
    walk->clock.wall_ns += paid_ns;
}

/* The step of `call` ends in a hook. */
WALK_INLINE void walk_charge_error(struct walk *walk, struct call *call)
{
    call->self.cpu_error_ps += walk->hook_error_ps;
    walk->clock.cpu_error_ps += walk->hook_error_ps;
}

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
    call->self = (struct duration){0};
    if (G_UNLIKELY(flags & (CALL_VISIBILITY | CALL_SURCHARGED))) {
        if (flags & CALL_SURCHARGED) {
            walk->accounts[origin->function].credit -= walk->surcharge;
            walk->accounts[call[-1].function].credit -= walk->surcharge;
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
    if (G_LIKELY(!(call->flags & (CALL_VISIBILITY | CALL_INHERITED)))) {
        walk->open_calls[call->group]--;
        call->flags |= how;
        leave(walk, call);
    } else if (!(call->flags & CALL_VISIBILITY)) {
        walk_leave_inherited(walk, call, how);
    } else if ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED) {
        duration_add(&call[-1].self, call->self);
    }
    walk->top = call - 1;
}

WALK_INLINE void walk_charge_estimate(struct walk *walk, struct call *call)
{
    int64_t estimate = call->flags & CALL_ESTIMATED ? walk->accounts[call->function].estimate : 0;

    walk->untimed_spent += estimate;
    walk_charge(walk, call, estimate);
}

WALK_INLINE void walk_pass_ticks(struct walk *restrict walk, struct call *top, uint32_t ticks)
{
    int64_t passed_ns = (int64_t)ticks * DWELL_TICK_NS;

    walk_charge_error(walk, top);
    if (ticks == DWELL_TICKS_UNTIMED) {
        walk->untimed_spent += walk->untimed_cost;
        return;
    }
    walk->now_ns += passed_ns;
    walk_charge(walk, top,
                (passed_ns << WALK_FRACTION_BITS) - walk->accounts[top->function].step_cost);
}

/* Takes the step if it is a plain entry or exit. Returns the new top of the stack, or NULL. */
WALK_INLINE struct call *walk_plain_step(struct walk *restrict walk, struct call *top, uint32_t op,
                                         uint32_t ticks, walk_callback *enter, walk_callback *leave)
{
    bool is_timed = ticks != DWELL_TICKS_UNTIMED;

    if (op == DWELL_OP_EXIT) {
        if (G_UNLIKELY(top == walk->stack))
            return NULL;
        walk_pass_ticks(walk, top, ticks);
        if (!is_timed)
            walk_charge_estimate(walk, top);
        walk_pop(walk, top, CALL_ENDED, leave);
        return top - 1;
    }
    if (G_UNLIKELY(op - DWELL_OP_ENTER >= walk->origin_count || top == walk->stack_end))
        return NULL;
    walk_pass_ticks(walk, top, ticks);
    walk_push(walk, top + 1, &walk->origins[op - DWELL_OP_ENTER],
              is_timed ? 0 : walk->untimed_flags, enter);
    return top + 1;
}

/* A block's ticks end with a gap, so neither loop needs another bound. The first timed step after
 * untimed ones is a rare one. */
WALK_INLINE void walk_loop(struct walk *restrict walk, walk_callback *enter, walk_callback *leave)
{
    do {
        const uint16_t *op = walk->op;
        const uint8_t *ticks = walk->ticks;
        struct call *top = walk->top;

        if (walk->untimed_spent == 0) {
            while (*ticks < DWELL_TICKS_UNTIMED && walk->now_ns < walk->boundary_ns &&
                   (top = walk_plain_step(walk, top, *op, *ticks, enter, leave)))
                op++, ticks++;
        }
        while (top && *ticks == DWELL_TICKS_UNTIMED &&
               (top = walk_plain_step(walk, top, *op, DWELL_TICKS_UNTIMED, enter, leave)))
            op++, ticks++;
        walk->op = op;
        walk->ticks = ticks;
    } while (walk_rare_step(walk));
}
