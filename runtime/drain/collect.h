/* Goes through the threads, saves what their rings hold, and recycles those that are gone. Helpers
 * may call only collect_ready_blocks(). */
#pragma once

#include "drain/block_writer.h"

/* Saves a block from each ring that has one ready, and returns whether any had. `between`, unless
 * it is NULL, is called after each block. */
bool collect_ready_blocks(struct block_writer *writer, void (*between)(void));

struct backlog {
    uint32_t ready_rings;
    bool has_nearly_full_ring;
};

struct backlog collect_measure_backlog(void);
/* Saves all the sealed chunks of one thread. */
void collect_all_sealed(struct block_writer *writer, struct thread *thread);
/* Takes back the chunks of threads that are ending, and returns whether there were any. */
bool collect_from_ended_threads(struct block_writer *writer);
/* Saves chunks that are too few to make a whole block, and notes when each thread was last seen,
 * for readers of a live or killed process. */
void collect_from_slow_threads(struct block_writer *writer);
/* With the lock held of a thread that has ended or been alerted, seals its last chunk. */
void collect_close_ring(struct block_writer *writer, struct thread *thread);
