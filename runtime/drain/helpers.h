/* Helpers are more drain threads, which only save blocks. Only the main drain thread calls these
 * functions. */
#pragma once

#include "drain/block_writer.h"

/* The main drain thread or a helper. */
struct worker {
    struct os_thread thread;
    struct block_writer writer;
};

/* If several rings are ready, wakes the helpers, and starts another if a ring is nearly full. */
void helpers_share_work(uint32_t core_count);
uint32_t helpers_count(void);
/* Ends every helper. helpers_share_work() starts them again when they are needed. */
void helpers_stop(void);
