/* The lines of `dwell replay`: the calls and marks of all threads in order, made on demand. */
#pragma once

#include "analysis/sequence/replay_thread.h"

/* Returns false to stop the replay. A NULL line means that the next line may take a while, so this
 * is the time to flush output. */
typedef bool replay_sink(void *context, const struct thread *thread,
                         const struct replay_line *line);

/* The lines of every thread that the query selects. */
void replay_trace(struct trace *trace, const struct query *query,
                  const struct replay_options *options, replay_sink *sink, void *context);
