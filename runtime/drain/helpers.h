/* More threads that save blocks, for when the drain cannot keep up. Only the drain calls these. */
#pragma once

#include "drain/block_writer.h"

struct worker {
    struct os_thread thread;
    struct block_writer writer;
};

/* Wakes them if several rings are ready, and starts another if one is nearly full. */
void helpers_share_work(uint32_t core_count);
uint32_t helpers_count(void);
/* They are started again when they are needed. */
void helpers_stop(void);
