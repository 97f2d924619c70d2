/* The calls and marks of one thread after another, in order, thinned out for a timeline viewer.
 *
 * A slice is a call, or one piece of a call that was suspended or cut by the range. Slices nest,
 * every one that begins also ends, and neither clock goes back within a thread. Times are true: the
 * tracer's cost stays in both clocks, so wall time less CPU time is the time spent waiting.
 *
 * A slice's length is known only at its end, so its beginning is held back until it has lasted long
 * enough. Memory therefore grows with the depth of the stack, not with the trace. */
#pragma once

#include "trace/values.h"
#include "trace/walk.h"

struct slice_limits {
    int64_t min_duration_ns;
    uint32_t depth;       /* Deeper slices are left out. */
    uint64_t mark_stride; /* Only one mark in this many is passed on. */
};

/* Walks the trace to find the lowest round limits that leave about `count` slices and as many
 * marks. */
struct slice_limits slices_choose_limits(struct trace *trace, const struct query *query,
                                         uint64_t count, uint32_t depth);

struct instant {
    int64_t wall_ns; /* On the trace's timeline. */
    int64_t cpu_ns;  /* Since the walk of this thread began. */
};

struct slice_consumer {
    /* Before the first slice or mark of a thread. Threads with neither never appear. */
    void (*thread)(void *state, const struct thread *thread);
    void (*begin)(void *state, uint32_t function, struct instant when);
    /* `flags` are enum call_flag. */
    void (*end)(void *state, uint32_t function, struct instant when, uint32_t flags,
                struct values values);
    void (*mark)(void *state, const char *text, struct instant when);
    /* Called between blocks. True stops the walk. */
    bool (*has_failed)(void *state);
};

struct slice_counts {
    uint64_t shown, too_short, too_deep;
    uint64_t untimed; /* Under --throttle: they have no place on a timeline. */
    uint64_t marks, marks_shown;
};

struct slice_counts slices_walk(struct trace *trace, const struct query *query,
                                struct slice_limits limits, const struct slice_consumer *consumer,
                                void *state);
