/* Pausing. A paused thread keeps only the stack of calls that it has entered since: see
 * paused_calls.h. It still records leaving a call that was open before, which is rare. */
#pragma once

#include "record/visit.h"

/* The hooks' mode and rings_alert() order what depends on it. */
extern _Atomic bool pause_flag;

static inline bool pause_is_on(void)
{
    return atomic_load_explicit(&pause_flag, memory_order_relaxed);
}

uint64_t pause_last_end_ns(void);
/* For the drain, or while there is none. */
void pause_switch(bool is_paused);
/* For the program's threads. */
void pause_request(bool is_paused);
