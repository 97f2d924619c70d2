/* The page's timeline: what each thread did and when, reduced to what can be drawn.
 *
 * The result has a bounded size, however long the trace. It holds the calls that last at least
 * `slice_ns_min`, so the callers of each are there too. Waits and marks are merged and never
 * dropped: see episodes.h. Both limits are the lowest that fit, and do not depend on how the walk
 * was split. All times are true time, which includes the tracer's cost. */
#pragma once

#include "analysis/sequence/episodes.h"
#include "trace/values.h"
#include "trace/whole_call.h"

enum {
    TIMELINE_SLICES_MAX = 100000,
    TIMELINE_WAITS_MAX = 40000,
    TIMELINE_MARKS_MAX = 5000,
    TIMELINE_THREADS_MAX = 5000, /* Those that lived longest. */
    TIMELINE_DEPTH_MAX = 200,
};

/* A slice is only a part of its call if a range, a suspension or the recording's end cuts it. */
enum slice_cut { SLICE_LACKS_START = 1, SLICE_LACKS_END = 2 };

/* A call, or one turn of a call that was suspended. */
struct slice {
    uint32_t thread; /* Its index in the trace. */
    uint32_t function;
    uint16_t depth;                      /* How many slices enclose it. */
    uint8_t cuts;                        /* enum slice_cut */
    bool is_cut_at_start, is_cut_at_end; /* Private: by the edge of a block range. */
    bool is_joined;                      /* Private. */
    struct span span;
    int64_t wall_ns, wait_ns; /* Of its total. */
    GByteArray *values;       /* Or NULL. The timeline owns them. */
};

struct lane {
    const struct thread *thread;
    struct span span;
};

struct timeline {
    struct span span;
    GArray *lanes;  /* struct lane, by thread */
    GArray *slices; /* struct slice; when finished, by thread and start, callers first */
    struct episodes waits, marks;
    int64_t slice_ns_min;
    guint omitted_threads;
    bool is_too_deep;

    /* Private. */
    GArray *is_drawn; /* bool, by thread */
    int64_t range_start_ns;
    guint next_thinning;
};

/* A timeline is built in a walk shared with other analyses. Make one for the result and fork one
 * for each worker. Call the functions below from the visitor's begin, leave, waited and mark, then
 * merge and finish. */
struct timeline *timeline_new(const struct trace *trace, const struct query *query);
struct timeline *timeline_fork(const struct timeline *timeline);
void timeline_destroy(struct timeline *timeline);
/* Destroys `part`. */
void timeline_merge(struct timeline *timeline, struct timeline *part);
void timeline_finish(struct timeline *timeline);

void timeline_begin(struct timeline *timeline, const struct walk *walk);
void timeline_wait(struct timeline *timeline, const struct walk *walk, int64_t since_ns,
                   struct duration wait);
void timeline_mark(struct timeline *timeline, const struct walk *walk, const char *text);
void timeline_leave_slowly(struct timeline *timeline, struct walk *walk, const struct call *call);

WALK_INLINE void timeline_leave(struct timeline *timeline, struct walk *walk,
                                const struct call *call)
{
    if (G_UNLIKELY(!call_is_whole(call) || walk->now_ns - call->start_ns >= timeline->slice_ns_min))
        timeline_leave_slowly(timeline, walk, call);
}
