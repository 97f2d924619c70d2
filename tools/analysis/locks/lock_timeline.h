/* The waits of a struct locks as points on each thread's timeline, with an arrow from the release
 * or signal that ended a wait to its end. */
#pragma once

#include "analysis/locks/locks.h"

/* POINT_RELEASE is on the thread that ended the wait, and starts the arrow. POINT_WAKE ends it. */
enum lock_point_kind { POINT_BEGIN, POINT_RELEASE, POINT_WAKE, POINT_END };

struct lock_point {
    const struct thread *thread;
    const struct lock_wait *wait;
    int64_t when_ns;
    guint arrow; /* Unique to the wait, and not 0. */
    enum lock_point_kind kind;
};

struct lock_timeline {
    GArray *points; /* By thread, and then by time. The caller frees it. */
    int64_t least_ns;
    int64_t too_short; /* How many waits were shorter than that, and left out. */
};

/* If `least_ns` is negative, it keeps the longest waits that make `limit` points, or with 0 all. */
struct lock_timeline lock_timeline_create(const struct locks *locks, const struct query *query,
                                          int64_t least_ns, guint limit);
