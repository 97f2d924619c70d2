/* The drain's rounds of all the rings. Only the first may be made by its helpers. */
#pragma once

#include "drain/saver.h"

/* Saves a block of each ring that has one ready, and returns whether any had. `between`, unless
 * NULL, is called after each. */
bool rounds_save_ready(struct saver *saver, void (*between)(void));

struct backlog {
    uint32_t ready_rings;
    bool is_dire; /* Some ring is nearly full. */
};

struct backlog rounds_measure_backlog(void);
/* Frees or adds chunks if few are left. */
void rounds_supply_pool(struct saver *saver);
/* Saves what slow threads have sealed, and notes the time for readers of a live or killed process.
 */
void rounds_watch(struct saver *saver);
/* Closes every thread's chunk for it, and saves them all. No thread may be able to start a visit.
 */
void rounds_save_everything(struct saver *saver);
