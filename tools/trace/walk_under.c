#include "trace/walk_under.h"

#include "trace/under_survey.h"
#include "trace/walk_origin.h"
#include "trace/walk_state.h"

uint32_t walk_under_enter(struct walk *walk, const struct call *call, uint32_t flags)
{
    struct walk_cold *cold = walk->cold;

    if (!(call[-1].flags & CALL_UNDER)) {
        if (!(flags & CALL_MATCHES))
            return walk->query->shows_outside
                       ? flags
                       : (flags & ~(uint32_t)CALL_VISIBILITY) | VISIBILITY_OMITTED;
        cold->paused_before_match_ns = cold->paused_ns;
    }
    if (flags & CALL_NEW)
        cold->sums.under.hooks_ps += 2 * (int64_t)cold->hook_cost_ps;
    return flags | CALL_UNDER;
}

void walk_under_leave(struct walk *walk, const struct call *call)
{
    struct walk_cold *cold = walk->cold;
    struct under_sums *sums = &cold->sums.under;
    struct duration total = call_total(walk, call);
    int64_t paused_ns = cold->paused_ns - cold->paused_before_match_ns;

    if (call[-1].flags & CALL_UNDER)
        return;
    duration_add(&sums->traced, total);
    sums->idle_ns += walk->is_idle ? total.wait_ns : 0;
    sums->overhead_ns += MAX(walk->now_ns - call->start_ns - paused_ns - total.wall_ns, 0);
}

bool walk_under_batch(struct walk *walk, struct batch *batch)
{
    double part = !walk_is_outside(walk, walk->top);

    batch->matches = walk_describe(walk, batch->function).flags & CALL_MATCHES;
    if (batch->matches || walk->query->shows_outside)
        return true;
    if (!batch->has_spot_check && walk->query->survey)
        part = under_survey_find_part(walk->query->survey, walk->thread, batch->function, part);
    batch->calls = (uint32_t)lround(batch->calls * part);
    batch->outermost_calls = (uint32_t)lround(batch->outermost_calls * part);
    batch->error_ps = llround((double)batch->error_ps * part);
    return batch->calls > 0;
}
