/* The calls and times of a function, or of the calls that it got from one caller. */
#pragma once

#include "analysis/counted.h"

/* What shows that a function ran, other than its count of calls. */
enum { SEEN_IN_EVENTS = 1, SEEN_IN_SAMPLES = 2 };

static inline uint8_t call_seen(const struct call *call)
{
    return call->flags & CALL_FROM_SAMPLES ? SEEN_IN_SAMPLES : SEEN_IN_EVENTS;
}

struct profile_sums {
    uint64_t calls;
    uint64_t calls_made;
    uint64_t estimated_calls; /* Not timed: only counted, or left out by --throttle. */
    uint64_t earlier_calls;   /* Those of both that --keep-last dropped. No time is theirs. */
    struct duration self, total;
    int64_t idle_self_ns, idle_total_ns; /* The parts that are the waiting of idle threads. */
    int64_t inherited_ns; /* The part of `total` from forked children, which count no call. */
    uint64_t user_ticks, system_ticks; /* Kernel ticks in self time, under --user-sys. */
    struct counted_sums counted;       /* The fields above include their calls, time and errors. */
    uint8_t seen;
    bool has_inexact_calls; /* `calls` is an estimate: under --under, or for a path or an edge. */
};

/* Adds any call to `sums`, from a visitor's leave(). */
void profile_sums_count(struct profile_sums *sums, const struct walk *walk,
                        const struct call *call);
void profile_sums_add(struct profile_sums *sums, const struct profile_sums *more);
/* Adds the counted calls of the function that was called. */
void profile_sums_add_share(struct profile_sums *sums, const struct counted_share *share);
/* Adds counted calls to the sums of their caller. */
void profile_sums_hold_share(struct profile_sums *sums, const struct counted_share *share);

/* Gives the error of one sample to a time that samples would have told, but that none fell in. Call
 * it last, since these errors do not add up. */
void profile_sums_doubt_unsampled(struct profile_sums *sums, const struct walk_summary *summary);

/* Whether only samples have seen it, so that its number of calls is not known. */
static inline bool profile_sums_lack_calls(const struct profile_sums *sums)
{
    return sums->calls == 0 && sums->seen == SEEN_IN_SAMPLES;
}

/* Samples give waits only to counted functions, so whether any other one blocked is not known. */
static inline bool profile_sums_lack_blocking(const struct profile_sums *sums)
{
    return profile_sums_lack_calls(sums) && duration_blocked_ns(sums->self) <= 0;
}

static inline bool profile_sums_has_exact_calls(const struct profile_sums *sums)
{
    return !sums->has_inexact_calls && !profile_sums_lack_calls(sums);
}

/* Whether samples have told `time`, which is the self time or the total of `sums`. */
static inline bool profile_sums_is_sampled(const struct profile_sums *sums, struct duration time)
{
    return duration_is_sampled(time) || profile_sums_lack_calls(sums);
}

/* The calls that the times are of. */
static inline uint64_t profile_sums_kept_calls(const struct profile_sums *sums)
{
    return sums->calls - sums->earlier_calls;
}

/* Whether all calls were only counted, and nothing says how long they took. */
static inline bool profile_sums_lack_time(const struct profile_sums *sums)
{
    return sums->counted.calls > 0 && sums->counted.calls == profile_sums_kept_calls(sums) &&
           sums->total.wall_ns == 0 && !duration_is_sampled(sums->total);
}

static inline bool profile_sums_are_empty(const struct profile_sums *sums)
{
    return sums->calls == 0 && sums->total.wall_ns == 0;
}

/* A duration without waits or samples. */
struct plain_time {
    int64_t wall_ns, cpu_error_ps;
};

static inline struct duration plain_time_duration(struct plain_time time)
{
    return (struct duration){.wall_ns = time.wall_ns, .cpu_error_ps = time.cpu_error_ps};
}

/* `mask` is 0 or -1. It stands in for a branch that would be hard to predict. */
WALK_INLINE void plain_time_add(struct plain_time *sum, struct duration more, int64_t mask)
{
    sum->wall_ns += more.wall_ns & mask;
    sum->cpu_error_ps += more.cpu_error_ps & mask;
}

/* In leave(): whether the call is new, has not waited, and has none of `rare_flags`. */
WALK_INLINE bool call_is_plain(const struct walk *walk, const struct call *call,
                               uint32_t rare_flags)
{
    return call_total(walk, call).wait_ns == 0 &&
           (call->flags & (CALL_NEW | rare_flags)) == CALL_NEW;
}

/* The flags of calls whose sums have more than plain times. */
enum { SUMS_RARE_FLAGS = CALL_ESTIMATED | CALL_INHERITED };

/* A struct profile_sums in a quarter of the room. Most functions of a large program never wait and
 * have no samples, and so need no `rest`. All zeros are empty sums. */
struct packed_sums {
    uint64_t calls, calls_made;
    struct plain_time self, total;
    struct profile_sums *rest; /* What is to be added to the above, or NULL. */
};

void packed_sums_clear(struct packed_sums *packed);
void packed_sums_add(struct packed_sums *packed, const struct packed_sums *more);
struct profile_sums packed_sums_get(const struct packed_sums *packed);
/* Moves everything to `rest` and returns that, for the caller to change. */
struct profile_sums *packed_sums_widen(struct packed_sums *packed);

/* Like profile_sums_count(), but quick for a plain call. */
WALK_INLINE void packed_sums_count(struct packed_sums *packed, const struct walk *walk,
                                   const struct call *call)
{
    if (G_UNLIKELY(!call_is_plain(walk, call, SUMS_RARE_FLAGS))) {
        profile_sums_count(packed->rest ? packed->rest : packed_sums_widen(packed), walk, call);
        return;
    }
    packed->calls++;
    plain_time_add(&packed->self, call->self, -1);
    plain_time_add(&packed->total, call_total(walk, call), call->flags & CALL_OUTERMOST ? -1 : 0);
}
