#include "analysis/sums.h"

void profile_sums_add(struct profile_sums *sums, const struct profile_sums *more)
{
    sums->calls += more->calls;
    sums->calls_made += more->calls_made;
    sums->estimated_calls += more->estimated_calls;
    sums->earlier_calls += more->earlier_calls;
    duration_add(&sums->self, more->self);
    duration_add(&sums->total, more->total);
    sums->idle_self_ns += more->idle_self_ns;
    sums->idle_total_ns += more->idle_total_ns;
    sums->inherited_ns += more->inherited_ns;
    sums->user_ticks += more->user_ticks;
    sums->system_ticks += more->system_ticks;
    counted_sums_add(&sums->counted, &more->counted);
    sums->seen |= more->seen;
    sums->has_inexact_calls |= more->has_inexact_calls;
}

void profile_sums_add_share(struct profile_sums *sums, const struct counted_share *share)
{
    struct profile_sums more = {.calls = share->calls,
                                .estimated_calls = share->calls,
                                .self.cpu_error_ps = share->self_error_ps,
                                .total = share->total};

    counted_sums_add_own(&more.counted, share);
    more.self = counted_self(more.self, &more.counted);
    profile_sums_add(sums, &more);
}

void profile_sums_hold_share(struct profile_sums *sums, const struct counted_share *share)
{
    int64_t before_ns = sums->counted.held_most_ns;

    counted_sums_add_held(&sums->counted, share, sums->self);
    sums->self.cpu_error_ps += (sums->counted.held_most_ns - before_ns) * 1000;
}

/* The error is at most `room_ns`. */
static void doubt_unsampled(struct duration *time, const struct walk_summary *summary,
                            int64_t room_ns)
{
    double deviation_ns = (double)MAX(room_ns, 0) / DURATION_DEVIATIONS;

    if (summary->samples > 0)
        deviation_ns = fmin(deviation_ns, (double)summary->sampled_ns / (double)summary->samples);
    if (!duration_is_sampled(*time))
        time->variance_us2 = duration_variance_us2(deviation_ns * deviation_ns);
}

void profile_sums_doubt_unsampled(struct profile_sums *sums, const struct walk_summary *summary)
{
    if (!summary->is_divided)
        return;
    if (sums->counted.calls > 0 || profile_sums_lack_calls(sums)) {
        doubt_unsampled(&sums->self, summary, summary->cpu_ns - duration_cpu_ns(sums->self));
        doubt_unsampled(&sums->total, summary, summary->cpu_ns - duration_cpu_ns(sums->total));
    } else if (sums->counted.has_callees) {
        doubt_unsampled(&sums->self, summary, duration_cpu_ns(sums->self));
    }
}

void profile_sums_count(struct profile_sums *sums, const struct walk *walk, const struct call *call)
{
    struct duration total = {0};

    if (call->flags & CALL_INHERITED) {
        total = call_inherited_total(walk, call);
        sums->inherited_ns += total.wall_ns;
    } else if (call->flags & CALL_OUTERMOST) {
        total = call_total(walk, call);
    }
    sums->calls += (call->flags & CALL_NEW) != 0;
    sums->seen |= call_seen(call);
    sums->estimated_calls += (call->flags & CALL_ESTIMATED) != 0;
    duration_add(&sums->self, call->self);
    duration_add(&sums->total, total);
    if (walk->is_idle) {
        sums->idle_self_ns += call->self.wait_ns;
        sums->idle_total_ns += total.wait_ns;
    }
}

void packed_sums_clear(struct packed_sums *packed)
{
    g_free(packed->rest);
}

void packed_sums_add(struct packed_sums *packed, const struct packed_sums *more)
{
    packed->calls += more->calls;
    packed->calls_made += more->calls_made;
    plain_time_add(&packed->self, plain_time_duration(more->self), -1);
    plain_time_add(&packed->total, plain_time_duration(more->total), -1);
    if (more->rest)
        profile_sums_add(packed_sums_widen(packed), more->rest);
}

struct profile_sums packed_sums_get(const struct packed_sums *packed)
{
    struct profile_sums sums = {.calls = packed->calls,
                                .calls_made = packed->calls_made,
                                .self = plain_time_duration(packed->self),
                                .total = plain_time_duration(packed->total)};

    if (packed->rest)
        profile_sums_add(&sums, packed->rest);
    return sums;
}

struct profile_sums *packed_sums_widen(struct packed_sums *packed)
{
    struct profile_sums *rest = packed->rest ? packed->rest : g_new(struct profile_sums, 1);

    *rest = packed_sums_get(packed);
    *packed = (struct packed_sums){.rest = rest};
    return rest;
}
