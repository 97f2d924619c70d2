/* In which order functions were first called, across threads and processes. */
#pragma once

#include "trace/walk.h"

struct first_call {
    uint32_t function;
    const struct thread *thread;
    int64_t time_ns;
    bool is_untimed; /* The time is that of an earlier event. */
    /* Private: these order the calls of a thread that fall in one tick of the clock. */
    int64_t range_start_ns;
    uint64_t serial;
};

/* A struct first_call for each shown function, the earliest first. */
GArray *order_first_calls(struct trace *trace, const struct query *query);
