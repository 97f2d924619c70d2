/* Settles the waits that threads have listed: see thread/run_delay.h. */
#pragma once

#include "thread/thread.h"

/* Settles the thread's listed waits, if it has any. Any drain thread may call it. */
void run_delays_settle(struct thread *thread);
/* The same, and drops the rest of the delay so far, which is that of a pause. */
void run_delays_skip_pause(struct thread *thread);
/* Settles for all threads, if one has asked and the budget allows it. Returns when to call it
 * again at the latest. Only the main drain thread may call it. */
uint64_t run_delays_serve(uint64_t now_ns);
