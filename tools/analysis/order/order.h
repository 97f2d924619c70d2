/* In which order functions were first called, across threads and processes. */
#pragma once

#include "analysis/choice.h"
#include "trace/walk.h"

struct first_call {
    uint32_t function;
    const struct thread *thread;
    int64_t time_ns;
    bool is_untimed; /* The time is that of an earlier event. */
    /* Private: these order the calls of a thread that fall in one tick of the clock. */
    int64_t stretch_ns;
    uint64_t serial;
};

/* A struct first_call for each shown function, the earliest first. */
GArray *order_first_calls(struct trace *trace, const struct query *query);

struct weighted_edge {
    const struct function *caller, *callee;
    uint64_t calls;
};

/* A struct weighted_edge for each two functions of `kept`, an unused choice, of which one called
 * the other. The calls of any other function count as its caller's, as if it had been inlined.
 * The heaviest edge is first. */
GArray *order_weighted_edges(struct trace *trace, const struct query *query, struct choice kept);
