/* The replay lines of one thread, made on demand.
 *
 * Consecutive calls are folded into one if they have the same shape: the same function, with the
 * same calls inside. Their lines then hold sums, and the time of the first call. A call with more
 * than a few thousand calls inside is never folded, which bounds both the delay and the memory. */
#pragma once

#include "analysis/sequence/line_queue.h"

/* When a call is left out, so are the marks inside it. */
struct replay_options {
    uint32_t depth;          /* Leave out deeper calls. 0 is no limit. */
    int64_t min_duration_ns; /* Leave out shorter calls. */
    bool folds;
    bool merges; /* Interleave the threads by time, and not one thread after another. */
};

struct thread_replay *thread_replay_create(struct trace *trace, const struct query *query,
                                           const struct replay_options *options,
                                           const struct thread *thread);
void thread_replay_destroy(struct thread_replay *replay);
/* Whether the next line can be had without reading on. */
bool thread_replay_is_ready(const struct thread_replay *replay);
/* NULL after the last. A line lives until the next is asked for. */
const struct replay_line *thread_replay_next(struct thread_replay *replay);
