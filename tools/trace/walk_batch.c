#include "trace/walk_batch.h"

#include "trace/walk_state.h"
#include "trace/walk_under.h"

/* What a stub takes to count a call. It is not subtracted, so it is an error of the callers. */
enum { STUB_COST_PS = 1000 };

/* The runtime knows which calls lie within others of the same function. Whether they lie within
 * other calls of a module or a file is judged by the calls that are open now. */
static uint32_t count_outermost(const struct walk *walk, uint32_t group, struct dwell_batch batch)
{
    if (walk->query->grouping != GROUP_BY_FUNCTION &&
        (!batch.has_spot_check || walk->open_calls[group] > 0))
        return 0;
    return (uint32_t)(((uint64_t)batch.calls * batch.outermost_share + DWELL_SHARE_WHOLE / 2) /
                      DWELL_SHARE_WHOLE);
}

bool walk_show_batch(struct walk *walk, struct batch batch)
{
    struct walk_cold *cold = walk->cold;
    enum visibility visibility = walk_describe(walk, batch.function).flags & CALL_VISIBILITY;

    if (walk->query->under && !walk_under_batch(walk, &batch))
        return false;
    cold->sums.under.counting_ps += (int64_t)batch.calls * STUB_COST_PS;
    if (visibility == VISIBILITY_SHOWN && cold->visitor->counted)
        cold->visitor->counted(walk, &batch);
    if (visibility == VISIBILITY_FOLDED)
        return false;
    if (batch.function >= cold->counted_calls->len)
        g_array_set_size(cold->counted_calls, batch.function + 1);
    g_array_index(cold->counted_calls, uint64_t, batch.function) += batch.calls;
    return true;
}

void walk_take_batch(struct walk *walk, struct cursor in)
{
    struct walk_cold *cold = walk->cold;
    struct dwell_batch stored;
    uint32_t number;

    cold->is_damaged |= !dwell_decode_batch(&cold->reader->block, in, &number, &stored);
    if (cold->is_damaged || cold->phase != WALK_SHOWN)
        return;

    const struct walk_origin *origin = &walk->origins[number];
    struct batch batch = {.function = origin->function,
                          .group = origin->group,
                          .calls = stored.calls,
                          .outermost_calls = count_outermost(walk, origin->group, stored),
                          .has_spot_check = stored.has_spot_check,
                          .error_ps =
                              walk->hook_error_ps ? (int64_t)stored.calls * STUB_COST_PS : 0};

    cold->sums.counting_ps += (int64_t)batch.calls * STUB_COST_PS;
    walk->top->self.cpu_error_ps += batch.error_ps;
    walk->clock.cpu_error_ps += batch.error_ps;
    if (walk_show_batch(walk, batch) && batch.has_spot_check) {
        cold->unchecked = batch;
        walk_set_fast_limit(walk);
    }
}

uint32_t walk_begin_spot_check(struct walk *walk, const struct walk_origin *origin)
{
    struct walk_cold *cold = walk->cold;

    if (cold->unchecked.calls == 0 || cold->unchecked.function != origin->function)
        return 0;
    g_array_append_val(cold->checked, cold->unchecked);
    cold->unchecked.calls = 0;
    walk_set_fast_limit(walk);
    return CALL_SPOT_CHECK;
}

/* The CPU time since the function's last spot check in this block, or 0 if there was none. */
static int64_t take_span_ns(struct walk *walk, uint32_t function)
{
    GArray *ends = walk->cold->check_ends;
    int64_t now_ns = duration_cpu_ns(duration_between(walk->cold->clock_at_block, walk->clock));
    int64_t last_ns;

    g_array_set_size(ends, MAX(ends->len, function + 1));
    last_ns = g_array_index(ends, int64_t, function);
    g_array_index(ends, int64_t, function) = now_ns;
    return last_ns > 0 ? now_ns - last_ns : 0;
}

void walk_end_spot_check(struct walk *walk, struct call *call, uint32_t how)
{
    struct walk_cold *cold = walk->cold;
    struct batch batch = g_array_index(cold->checked, struct batch, cold->checked->len - 1);

    g_array_set_size(cold->checked, cold->checked->len - 1);
    batch.span_ns = take_span_ns(walk, batch.function);
    if (how & CALL_ENDED && !(call->flags & CALL_ESTIMATED) && cold->visitor->batch_timed)
        cold->visitor->batch_timed(walk, &batch, call);
}

void walk_forget_spot_checks(struct walk *walk)
{
    GArray *checked = walk->cold->checked;

    for (struct call *call = walk->top; checked->len > 0 && call != walk->stack; call--) {
        g_array_set_size(checked, checked->len - ((call->flags & CALL_SPOT_CHECK) != 0));
        call->flags &= ~(uint32_t)CALL_SPOT_CHECK;
    }
    g_array_set_size(checked, 0);
    g_array_set_size(walk->cold->check_ends, 0);
    walk->cold->unchecked.calls = 0;
}
