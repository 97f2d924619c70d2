/* Walks one thread of a trace in order, a block at a time, on the calling thread:
 *
 *     struct walk *walk = walk_create(trace, query, &visitor, state);
 *     for (walk_start(walk, thread); walk_advance(walk);) { ... }
 *
 * The walk seeks straight to the query's range. One walk can serve many threads in turn. Between
 * blocks it holds only its stack and its tables by function. */
#pragma once

#include "trace/visitor.h"

struct walk *walk_create(struct trace *trace, const struct query *query,
                         const struct visitor *visitor, void *state);
void walk_destroy(struct walk *walk);
void walk_start(struct walk *walk, const struct thread *thread);
/* Like walk_start(), but only for the blocks from `first` up to `end`. */
void walk_start_blocks(struct walk *walk, const struct thread *thread, guint first, guint end);
/* Returns false after the last block, when it has also left every open call. */
bool walk_advance(struct walk *walk);

/* Returns the time range that the query selects of a thread, and finds the blocks that cover it. */
struct span walk_find_blocks(const struct query *query, const struct thread *thread, guint *first,
                             guint *end);
/* The ids of the functions open after the thread's last event, outermost first. */
GArray *walk_final_stack(struct trace *trace, const struct thread *thread);
