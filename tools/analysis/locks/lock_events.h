/* Collects the events of --locks. A wait that the query selects may have been for any thread, so
 * all threads are read, from beginning to end. */
#pragma once

#include "common/format/locks.h"
#include "trace/walk.h"

struct lock_event {
    const struct thread *thread;
    uint64_t object;
    int64_t when_ns;
    struct dwell_lock_site site;
    uint32_t epoch;
    uint32_t function; /* That of the site. */
    uint8_t op;        /* enum dwell_lock_op */
    bool is_selected;  /* By the query, apart from its range. */
};

/* Passes the events to `take`: thread by thread, in the order in which they were made. */
struct walk_summary lock_events_read(struct trace *trace, const struct query *query,
                                     void (*take)(void *context, const struct lock_event *event),
                                     void *context);
