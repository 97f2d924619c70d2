/* Charges time to calls, less the cost of the tracer's hooks.
 *
 * The hook's cost is an average, so one step may be shorter than that. No step is charged less than
 * zero: the function carries the remainder forward, and its next steps pay it off. The carry starts
 * at zero in each block. Sums are therefore the same however the blocks are split among cores, and
 * self times add up exactly to totals. */
#pragma once

#include "trace/visitor.h"

enum { WALK_FRACTION_BITS = 8 };

/* The costs of one function in the current block, in 1/256 ns. */
struct walk_account {
    int64_t carry;     /* Cost not yet subtracted if negative; otherwise less than 1 ns. */
    int32_t step_cost; /* Of the hook that ends each of its steps. */
    int32_t estimate;  /* Its self time in a call that was not timed. */
};

/* Takes over the hook costs that were measured while `block` was recorded. */
void walk_set_costs(struct walk *walk, const struct dwell_block *block);
/* Resets a function's account for the current block, from the block's entry for the function. */
void walk_open_account(struct walk *walk, uint32_t function, const struct dwell_origin *origin);

WALK_INLINE void walk_charge(struct walk *walk, struct call *call, int64_t amount)
{
    int64_t *carry = &walk->accounts[call->function].carry;
    int64_t balance = *carry + amount;
    int64_t paid_ns = MAX(balance, 0) >> WALK_FRACTION_BITS;

    *carry = balance - (paid_ns << WALK_FRACTION_BITS);
    call->self.wall_ns += paid_ns;
    walk->clock.wall_ns += paid_ns;
}

/* Adds the uncertainty of one hook, for a step of `call` that ends in a hook. */
WALK_INLINE void walk_charge_error(struct walk *walk, struct call *call)
{
    call->self.cpu_error_ps += walk->hook_error_ps;
    walk->clock.cpu_error_ps += walk->hook_error_ps;
}

/* Takes off the cost of a trampoline that runs in a step of `call`, and adds its uncertainty. */
WALK_INLINE void walk_charge_trampoline(struct walk *walk, struct call *call)
{
    walk->accounts[call->function].carry -= walk->surcharge;
    call->self.cpu_error_ps += walk->surcharge_error_ps;
    walk->clock.cpu_error_ps += walk->surcharge_error_ps;
}

/* A call that was not timed is charged its estimate when it exits. */
WALK_INLINE void walk_charge_estimate(struct walk *walk, struct call *call)
{
    int64_t estimate = call->flags & CALL_ESTIMATED ? walk->accounts[call->function].estimate : 0;

    walk->untimed_spent += estimate;
    walk_charge(walk, call, estimate);
}

/* Advances the clocks by a step that is not a gap, and that ends in a hook. */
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
