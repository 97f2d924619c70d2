/* Builds the threads of a process, and the list of each thread's blocks. */
#pragma once

#include "trace/trace.h"

/* Appends a block to its thread, which is created if it is new. `entry` says where the block is.
 * Returns false if the block's times or number are out of order. */
bool block_index_add(struct trace *trace, struct process *process, const struct dwell_block *block,
                     struct block_entry entry);
void thread_destroy(void *thread);
