#include "trace/walk_cost.h"

#include "trace/walk_state.h"

static int64_t from_ps(int64_t ps)
{
    return ps * (1 << WALK_FRACTION_BITS) / 1000;
}

enum { UNSEEN_PERCENT = 65, UNSEEN_PS_MIN = 4000 };

/* The measured error, plus a margin for what the runtime cannot measure: a hook also slows the code
 * around it, by preventing inlining and vectorising and by spilling registers.
 * bench/sections/accuracy.py checks this bound. */
static int64_t hook_error_ps(const struct dwell_cost *cost)
{
    return cost->error_ps + MAX((int64_t)cost->timed_ps * UNSEEN_PERCENT / 100, UNSEEN_PS_MIN);
}

void walk_set_costs(struct walk *walk, const struct dwell_block *block)
{
    struct walk_sums *sums = &walk->cold->sums;
    bool has_times = walk->thread->process->facts.clock != DWELL_CLOCK_NONE;
    bool is_raw = walk->query->raw;

    walk->step_cost = is_raw ? 0 : from_ps(block->cost.timed_ps);
    walk->untimed_cost = is_raw ? 0 : from_ps(block->cost.untimed_ps);
    walk->surcharge = is_raw ? 0 : from_ps(block->cost.trampoline_ps);
    walk->hook_error_ps = is_raw || !has_times ? 0 : hook_error_ps(&block->cost);
    /* The discount for overlap covers only the hook, but a trampoline may overlap as well. */
    walk->surcharge_error_ps =
        walk->hook_error_ps ? (int64_t)block->cost.trampoline_ps * UNSEEN_PERCENT / 100 : 0;
    walk->cold->hook_cost_ps = has_times ? block->cost.timed_ps : 0;
    walk->untimed_flags = CALL_UNTIMED | (has_times ? CALL_ESTIMATED : 0);
    walk->untimed_spent = 0;
    /* Without a clock nothing may be charged, so the cost exceeds any step of the inner loop. */
    if (!has_times)
        walk->step_cost = from_ps(WALK_STEP_NS_MAX * 1000);
    sums->steps += block->steps;
    sums->cost_ps += (double)block->steps * block->cost.timed_ps;
    sums->cost_error_ps += (double)block->steps * block->cost.error_ps;
}

void walk_open_account(struct walk *walk, uint32_t function, const struct dwell_origin *origin)
{
    int64_t discount = walk->query->raw ? 0 : from_ps(origin->discount_ps);

    walk->accounts[function] =
        (struct walk_account){.step_cost = (int32_t)CLAMP(walk->step_cost - discount, 0, INT32_MAX),
                              .estimate = (int32_t)MIN(from_ps(origin->estimate_ps), INT32_MAX)};
}
