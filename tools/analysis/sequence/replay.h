/* What happened, in order: the lines of a replay, made as they are asked for.
 *
 * Consecutive calls are folded into one if they have the same shape: the same function, with the
 * same calls inside. Their lines then hold sums, and the time of the first. To keep both the delay
 * and the memory small, a call with more than a few thousand calls inside is never folded. */
#pragma once

#include "trace/walk.h"

/* A call that is left out takes its marks with it. */
struct replay_options {
    uint32_t depth;          /* Leave out deeper calls. 0 is no limit. */
    int64_t min_duration_ns; /* Leave out shorter calls. */
    bool folds;
    bool merges; /* By time. Otherwise thread follows thread. */
};

enum line_kind {
    LINE_ENTRY,
    LINE_EXIT,
    LINE_CALL, /* Both, with no line between them. */
    LINE_MARK,
};

struct replay_line {
    int64_t time_ns; /* True time. */
    union {
        struct duration total; /* Not in an entry. */
        char *text;            /* Of a mark. */
    };
    uint64_t calls; /* How many were folded into it. */
    uint32_t function;
    uint32_t depth : 26; /* From 0, counting shown calls. */
    uint32_t kind : 2;
    uint32_t flags; /* enum call_flag */
};

/* The lines of one thread. */
struct thread_replay *thread_replay_create(struct trace *trace, const struct query *query,
                                           const struct replay_options *options,
                                           const struct thread *thread);
void thread_replay_destroy(struct thread_replay *replay);
/* Whether the next line can be had without reading on. */
bool thread_replay_is_ready(const struct thread_replay *replay);
/* NULL after the last. A line lives until the next is asked for. */
const struct replay_line *thread_replay_next(struct thread_replay *replay);

/* Returns false to stop the replay. A line of NULL says that the next may be long in coming. */
typedef bool replay_sink(void *context, const struct thread *thread,
                         const struct replay_line *line);

/* The lines of every thread that the query selects. */
void replay_trace(struct trace *trace, const struct query *query,
                  const struct replay_options *options, replay_sink *sink, void *context);
