/* Estimates who made the calls that were only counted, and how long they took.
 *
 * A function's count is exact. Each thread's part is divided among callers in proportion to the
 * batches whose spot checks they called. Its time is the count of outermost calls times the mean of
 * the spot checks, each weighted by its batch. Without a spot check, its timed calls stand in for
 * both.
 *
 * That time was measured as the self time of timed callers, and stays there. So an estimate adds to
 * the function's total and to the errors of both self times, and never exceeds what the caller has.
 *
 * A walk that is divided by samples has given that time to the function already, and shows each
 * batch where the samples show the function. Then only the counts and their cost are shared out.
 *
 * The analysis chooses what number stands for a caller, such as its function or its node in a tree.
 * 0 must be the root. */
#pragma once

#include "trace/walk.h"

/* The counted calls of one group from one caller. */
struct counted_share {
    uint32_t caller, group;
    uint64_t calls; /* 0 if the group is omitted. Its time is in the caller's all the same. */
    struct duration total;
    int64_t self_error_ps; /* What counting cost, if samples have put that in its self time. */
    int64_t own_ns;        /* The part of `total` that is in the caller's self time. */
    int64_t own_most_ns;   /* What that part may be at most. */
    bool is_held;          /* False if nothing says how long they took. */
};

/* What counted calls mean for the figures of a function or a path. */
struct counted_sums {
    uint64_t calls;                /* Its own calls that were only counted. */
    int64_t own_ns, own_most_ns;   /* Their time that is in its callers' self time. */
    int64_t held_ns, held_most_ns; /* The time of counted callees that is in its self time. */
    bool has_callees;              /* It made calls that were only counted. */
};

void counted_sums_add(struct counted_sums *sums, const struct counted_sums *more);
/* Adds a share to the sums of the function that was called. */
void counted_sums_add_own(struct counted_sums *sums, const struct counted_share *share);
/* Adds a share to the sums of its caller, whose self time is `self`. */
void counted_sums_add_held(struct counted_sums *sums, const struct counted_share *share,
                           struct duration self);

static inline bool counted_sums_are_empty(const struct counted_sums *sums)
{
    return (sums->own_ns | sums->own_most_ns | sums->held_ns | sums->held_most_ns) == 0 &&
           sums->calls == 0 && !sums->has_callees;
}

/* `self` with the error that counted calls add to it. */
static inline struct duration counted_self(struct duration self, const struct counted_sums *sums)
{
    self.cpu_error_ps += (sums->own_most_ns + sums->held_most_ns) * 1000;
    return self;
}

/* Whether a caller's timed callees may be others than it seems to have. Unless the walk is divided,
 * what a counted call has called lies directly below the nearest timed one. */
static inline bool counted_blurs_callees(const struct counted_sums *caller,
                                         const struct walk_summary *summary)
{
    return !summary->is_divided && (caller->calls > 0 || caller->has_callees);
}

/* The call that the batch or the spot check at `top` counts as made by: the innermost one that is
 * shown and is no spot check, or the root. */
static inline const struct call *counted_caller(const struct call *top)
{
    while (top->flags & (CALL_SPOT_CHECK | CALL_VISIBILITY))
        top--;
    return top;
}

struct counted *counted_create(void);
void counted_destroy(struct counted *counted);

/* For a visitor's counted() and batch_timed(). */
void counted_add_batch(struct counted *counted, uint32_t caller, const struct walk *walk,
                       const struct batch *batch);
void counted_add_spot_check(struct counted *counted, uint32_t caller, const struct walk *walk,
                            const struct batch *batch, const struct call *check);
/* Adds `more` to `counted`. `callers` renumbers its callers, or is NULL. */
void counted_merge(struct counted *counted, const struct counted *more, const uint32_t *callers);

bool counted_is_empty(const struct counted *counted);
/* After the walk, add the timed calls of every group. `caller` is 0 if it is not known. */
void counted_add_timed(struct counted *counted, uint32_t caller, uint32_t group, uint64_t calls,
                       struct duration total);

/* The measured times of a caller. */
struct counted_room {
    struct duration self, total;
};
typedef struct counted_room counted_find_room(const void *context, uint32_t caller);

/* Returns an array of struct counted_share. Under the query's `under`, it may add to the bases of
 * shares in `summary`. */
GArray *counted_divide(struct counted *counted, struct walk_summary *summary,
                       counted_find_room *find_room, const void *context);
