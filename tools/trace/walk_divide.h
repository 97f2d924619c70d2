/* Divides the self time of timed calls among the functions that samples have found below them.
 *
 * The blocks are walked with every function shown, and the visitor is given a second walk that
 * follows the first. That one differs in four ways. The pieces that it adds are CALL_FROM_SAMPLES.
 *
 *   1. A call's self time lacks the share that its pool's samples give to callees. Its total
 *      keeps that share. After the last block, walk_samples.h hands out what was taken.
 *   2. A call or a batch lies within the functions of its route: see sample_routes.h. A batch is
 *      shown where its spot check is.
 *   3. A wait that a sample has found within a counted call goes to that function, at once.
 *   4. The share that samples have found in stubs is the tracer's, and is in no time at all.
 *
 * So self times still add up exactly, but only over the whole walk. */
#pragma once

#include "trace/sample_index.h"

/* Like tasks_run(). */
void walk_divide(GArray *tasks, struct sample_index *index, const struct query *query,
                 const struct visitor *visitor, void *result, const bool *is_idle,
                 GArray *counted_calls);
