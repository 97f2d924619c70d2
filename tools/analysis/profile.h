/* A flat profile: calls and time for each function, module, file, thread, process or program. */
#pragma once

#include "analysis/counted.h"

enum profile_rows {
    ROWS_BY_FUNCTION,
    ROWS_BY_MODULE,
    ROWS_BY_FILE,
    ROWS_BY_THREAD,
    ROWS_BY_PROCESS,
    ROWS_BY_PROGRAM, /* Processes, grouped by the name of their program. */
};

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

struct profile_row {
    const struct function *function; /* Set in rows by function. Other rows have a label. */
    const char *label;
    const struct process *process; /* By thread or process. */
    const struct thread *thread;   /* By thread. */
    guint members;                 /* By program: how many processes. */
    struct profile_sums sums;
};

/* A part of a function's self time that samples found at one address. */
struct code_time {
    uint32_t function;
    struct code_address code;
    struct duration time;
};

typedef struct profile {
    struct trace *trace;
    struct walk_summary summary;
    GArray *rows;            /* struct profile_row, in no particular order */
    struct profile_sums all; /* Of the rows together; its total means nothing. */
    GArray *codes;           /* struct code_time. An address can have several. */
} Profile;

/* `run` may be NULL for all runs. The query's grouping is ignored. */
struct profile *profile_create(struct trace *trace, const struct run *run,
                               const struct query *query, enum profile_rows rows);
void profile_destroy(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

const char *profile_row_name(const struct profile *profile, const struct profile_row *row);
/* The part of the row's self CPU time that was spent in the kernel. The rest is user time. A row
 * with no ticks of its own takes the split of the whole profile. */
int64_t profile_row_system_ns(const struct profile *profile, const struct profile_row *row);

void profile_sums_count_slowly(struct profile_sums *sums, const struct walk *walk,
                               const struct call *call);

/* Adds a call to `sums`, from a visitor's leave(). The common case has no waiting, and masks the
 * total in place of a branch on CALL_OUTERMOST. */
static inline void profile_sums_count(struct profile_sums *sums, const struct walk *walk,
                                      const struct call *call)
{
    struct duration total = call_total(walk, call);
    int64_t outermost = call->flags & CALL_OUTERMOST ? -1 : 0;

    if (G_UNLIKELY(total.wait_ns != 0 ||
                   (call->flags & (CALL_NEW | CALL_ESTIMATED | CALL_INHERITED)) != CALL_NEW)) {
        profile_sums_count_slowly(sums, walk, call);
        return;
    }
    sums->calls++;
    sums->self.wall_ns += call->self.wall_ns;
    sums->self.cpu_error_ps += call->self.cpu_error_ps;
    sums->total.wall_ns += total.wall_ns & outermost;
    sums->total.cpu_error_ps += total.cpu_error_ps & outermost;
}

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
