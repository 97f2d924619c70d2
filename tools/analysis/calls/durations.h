/* How long single calls took: a histogram for each function, and its slowest calls.
 *
 * A call's duration is its total time, whether or not it is recursive. A bucket is at most 1/64 of
 * its lower bound wide, so a percentile is within 0.8%. Only buckets in use take memory. Calls that
 * were not timed are only counted. The timed calls of such a function need not be typical of all.
 */
#pragma once

#include "trace/call_joiner.h"
#include "trace/pair_map.h"

enum { DURATION_PRECISION_BITS = 6 };
/* After DURATION_HOT_CALLS calls, a function gets a byte for each of its lowest buckets, which is
 * far quicker to reach than the hash table. They cover calls of up to 2 ms. */
enum { DURATION_HOT_CALLS = 64, DURATION_LOW_BUCKETS = 1024 };

struct durations_options {
    guint slowest; /* How many of each function's slowest calls to store. */
    bool by_cpu;   /* Measure and rank by CPU time, not wall time. */
};

struct duration_bucket {
    int64_t low_ns, high_ns; /* Both are included. */
    uint64_t calls;
};

struct function_durations {
    int64_t min_ns, max_ns, sum_ns;           /* Exact. */
    int64_t error_ps;                         /* Of the sum. */
    int64_t threshold_ns, threshold_start_ns; /* Private: the last call in a full `slowest`. */
    uint8_t *low_counts; /* Private, or NULL: calls that are not in `counts` yet, by bucket. */
    uint64_t cold_calls; /* Private: those that came before `low_counts`. */
    uint64_t calls;      /* The calls that were timed. */
    uint64_t untimed_calls;
    const struct duration_bucket *buckets; /* Those in use, shortest first. */
    size_t bucket_count;
    GArray *slowest; /* struct whole_call, slowest first; NULL if there are none. */
};

typedef struct durations {
    struct walk_summary summary;

    /* Private. */
    struct durations_options options;
    struct function_durations **functions; /* By id. Those without calls share one. */
    uint32_t function_count;
    struct pair_map counts; /* From a function and a bucket number to calls. */
    struct duration_bucket *buckets;
    struct call_joiner *joiner;
} Durations;

/* For every function that the query shows. `run` may be NULL for all runs. */
struct durations *durations_create(struct trace *trace, const struct run *run,
                                   const struct query *query, struct durations_options options);
void durations_destroy(struct durations *durations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Durations, durations_destroy)

/* NULL if no call of the function was timed or counted. */
const struct function_durations *durations_of(const struct durations *durations, uint32_t function);
/* The least duration that `fraction` of the calls did not exceed: 0.5 gives the median. */
int64_t durations_percentile_ns(const struct function_durations *function, double fraction);
/* A histogram whose buckets double in width, with no empty buckets at either end. */
GArray *durations_histogram(const struct function_durations *sums);

static inline struct duration durations_sum(const struct function_durations *function)
{
    return (struct duration){.wall_ns = function->sum_ns, .cpu_error_ps = function->error_ps};
}

/* To collect durations in a walk shared with other analyses, make one struct for the result and one
 * for each worker. Call the functions below from the visitor's reserve, enter, leave and end, then
 * merge and finish. They do not use the call's tag. To measure only some functions, call enter and
 * leave only for those. */
struct durations *durations_new(struct durations_options options);
void durations_reserve(struct durations *durations, uint32_t count);
void durations_add_batch(struct durations *durations, const struct batch *batch);
void durations_end_range(struct durations *durations);
/* Adds the calls that `more` has counted, but not its unjoined pieces. Neither may be finished. */
void durations_add(struct durations *durations, const struct durations *more);
/* Like durations_add(), but also takes the unjoined pieces. Destroys `part`. */
void durations_merge(struct durations *durations, struct durations *part);
void durations_finish(struct durations *durations, struct walk_summary summary);
void durations_leave_slowly(struct durations *durations, struct walk *walk,
                            const struct call *call);
/* For a call that another joiner has made whole. */
void durations_add_call(struct durations *durations, const struct whole_call *call);

/* The part of a call's total that is on the chosen clock. */
WALK_INLINE struct duration durations_measure(const struct durations *durations,
                                              struct duration total)
{
    return duration_on_clock(total, durations->options.by_cpu);
}

/* Buckets are numbered like floating-point numbers: an exponent, and then the leading
 * DURATION_PRECISION_BITS bits of the value. */
WALK_INLINE uint32_t duration_bucket_number(int64_t time_ns)
{
    uint64_t value = (uint64_t)time_ns;
    unsigned shift =
        63 - DURATION_PRECISION_BITS - __builtin_clzll(value | 1 << DURATION_PRECISION_BITS);

    return (shift << DURATION_PRECISION_BITS) + (uint32_t)(value >> shift);
}

struct duration_bucket duration_bucket_describe(uint32_t number, uint64_t calls);

void durations_count_slowly(struct durations *durations, uint32_t function, uint32_t bucket,
                            uint64_t calls);

WALK_INLINE void durations_count(struct durations *durations, uint32_t function,
                                 struct duration time)
{
    struct function_durations *sums = durations->functions[function];
    uint32_t bucket = duration_bucket_number(time.wall_ns);

    sums->min_ns = MIN(sums->min_ns, time.wall_ns);
    sums->sum_ns += time.wall_ns;
    sums->error_ps += time.cpu_error_ps + time.wait_error_ns * 1000;
    if (G_UNLIKELY(!sums->low_counts || bucket >= DURATION_LOW_BUCKETS))
        durations_count_slowly(durations, function, bucket, 1);
    else if (G_UNLIKELY(++sums->low_counts[bucket] == 0))
        durations_count_slowly(durations, function, bucket, UINT8_MAX + 1);
}

WALK_INLINE void durations_enter(struct durations *durations, const struct walk *walk,
                                 const struct call *call)
{
    if (G_UNLIKELY(!(call->flags & CALL_NEW)))
        call_joiner_enter(durations->joiner, walk, call);
}

WALK_INLINE void durations_leave(struct durations *durations, struct walk *walk,
                                 const struct call *call)
{
    const struct function_durations *sums = durations->functions[call->function];
    struct duration time = durations_measure(durations, call_total(walk, call));
    int64_t time_ns = time.wall_ns;
    bool is_slow = G_UNLIKELY(time_ns >= sums->threshold_ns) &&
                   (time_ns > sums->threshold_ns || call->start_ns <= sums->threshold_start_ns);

    if (G_LIKELY(call_is_whole(call) && !(call->flags & CALL_ESTIMATED) && !is_slow))
        durations_count(durations, call->function, time);
    else
        durations_leave_slowly(durations, walk, call);
}
