/* A length of the program's time, and how far it may be from what the untraced program takes. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* CPU time is wall minus wait. All fields add up. */
struct duration {
    int64_t wall_ns, wait_ns;
    int64_t cpu_error_ps;      /* From the hooks that ran within it. */
    int64_t wait_error_ns;     /* From other threads' hooks, and from preemption. */
    int64_t runnable_ns;       /* The part of the wait that was for a core. */
    int64_t variance_us2;      /* Of the time that samples stand for. 0 if all was measured. */
    int64_t wait_variance_us2; /* The part of that which the CPU time does not have. */
};

static inline void duration_add(struct duration *sum, struct duration more)
{
    sum->wall_ns += more.wall_ns;
    sum->wait_ns += more.wait_ns;
    sum->cpu_error_ps += more.cpu_error_ps;
    sum->wait_error_ns += more.wait_error_ns;
    sum->runnable_ns += more.runnable_ns;
    sum->variance_us2 += more.variance_us2;
    sum->wait_variance_us2 += more.wait_variance_us2;
}

static inline struct duration duration_between(struct duration start, struct duration end)
{
    return (struct duration){end.wall_ns - start.wall_ns,
                             end.wait_ns - start.wait_ns,
                             end.cpu_error_ps - start.cpu_error_ps,
                             end.wait_error_ns - start.wait_error_ns,
                             end.runnable_ns - start.runnable_ns,
                             end.variance_us2 - start.variance_us2,
                             end.wait_variance_us2 - start.wait_variance_us2};
}

static inline int64_t duration_cpu_ns(struct duration duration)
{
    return duration.wall_ns - duration.wait_ns;
}

/* The CPU part and the waiting part, each as a duration with its own error. */
static inline struct duration duration_cpu(struct duration duration)
{
    return (struct duration){.wall_ns = duration_cpu_ns(duration),
                             .cpu_error_ps = duration.cpu_error_ps,
                             .variance_us2 = duration.variance_us2 - duration.wait_variance_us2};
}

static inline struct duration duration_on_clock(struct duration duration, bool by_cpu)
{
    return by_cpu ? duration_cpu(duration) : duration;
}

static inline struct duration duration_wait(struct duration duration)
{
    return duration_between(duration_cpu(duration), duration);
}

/* The wait in two: for a core, and asleep or blocked. Show them only if trace_splits_waits(). */
static inline int64_t duration_runnable_ns(struct duration duration)
{
    /* A median or an estimate need not fit into the wait. */
    int64_t ns = duration.runnable_ns < duration.wait_ns ? duration.runnable_ns : duration.wait_ns;

    return ns > 0 ? ns : 0;
}

static inline int64_t duration_blocked_ns(struct duration duration)
{
    return duration.wait_ns - duration_runnable_ns(duration);
}

/* `ns` of the wait, with that part of its error. */
static inline struct duration duration_part_of_wait(struct duration duration, int64_t ns)
{
    double part = duration.wait_ns > 0 ? (double)ns / (double)duration.wait_ns : 0;
    int64_t variance_us2 = llround(part * (double)duration.wait_variance_us2);

    return (struct duration){.wall_ns = ns,
                             .wait_ns = ns,
                             .wait_error_ns = llround(part * (double)duration.wait_error_ns),
                             .variance_us2 = variance_us2,
                             .wait_variance_us2 = variance_us2};
}

static inline struct duration duration_blocked(struct duration duration)
{
    return duration_part_of_wait(duration, duration_blocked_ns(duration));
}

static inline struct duration duration_runnable(struct duration duration)
{
    struct duration part = duration_part_of_wait(duration, duration_runnable_ns(duration));

    part.runnable_ns = part.wait_ns;
    return part;
}

static inline void duration_copy_variance(struct duration *to, struct duration from)
{
    to->variance_us2 = from.variance_us2;
    to->wait_variance_us2 = from.wait_variance_us2;
}

static inline bool duration_is_sampled(struct duration duration)
{
    return duration.variance_us2 > 0;
}

/* The limit keeps sums from overflowing, whatever the trace holds. */
static inline int64_t duration_variance_us2(double variance_ns2)
{
    return (int64_t)ceil(fmin(variance_ns2 / 1e6, 1e15));
}

#define DURATION_DEVIATIONS 2.5

/* The part of the error that comes from the number of samples: so many standard deviations. */
static inline int64_t duration_sampling_error_ns(struct duration duration)
{
    return duration_is_sampled(duration)
               ? (int64_t)(DURATION_DEVIATIONS * 1000 * sqrt((double)duration.variance_us2))
               : 0;
}

static inline int64_t duration_error_ns(struct duration duration)
{
    return duration.cpu_error_ps / 1000 + duration.wait_error_ns +
           duration_sampling_error_ns(duration);
}

/* Whether the error exceeds the time itself. Every view marks such a time. */
static inline bool duration_is_doubtful(struct duration duration)
{
    return duration.wall_ns < duration_error_ns(duration);
}
