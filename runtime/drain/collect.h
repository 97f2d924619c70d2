/* Goes through the threads, and saves what their rings hold. Helpers may call only the first. */
#pragma once

#include "drain/block_writer.h"

/* Saves a block of each ring that has one ready, and returns whether any had. `between`, unless
 * NULL, is called after each. */
bool collect_ready_blocks(struct block_writer *writer, void (*between)(void));

struct backlog {
    uint32_t ready_rings;
    bool is_dire; /* Some ring is nearly full. */
};

struct backlog collect_measure_backlog(void);
/* Saves all the sealed chunks of one thread. */
void collect_all_sealed(struct block_writer *writer, struct thread *thread);
/* Takes back the chunks of threads that are ending, and returns whether there were any. */
bool collect_from_ended_threads(struct block_writer *writer);
/* Saves what slow threads have sealed, and notes the time for readers of a live or killed process.
 */
void collect_from_slow_threads(struct block_writer *writer);
