/* Encodes the events that a dead or running process still has in its rings, as one more block of
 * each thread. */
#pragma once

#include "trace/trace.h"

/* `chunks` are those of a struct ring_copy. The process's saved blocks must be indexed already. */
void ring_tails_index(struct trace *trace, struct process *process, GPtrArray *chunks);
