/* Gives busy threads more samples than the kernel's tick can, where perf_event_open() is allowed.
 *
 * Such a timer makes each context switch cost more, so a thread has one only while it seldom leaves
 * its core. The drain holds the descriptors, and they close when it ends. */
#pragma once

#include "thread/thread.h"

/* In the calling thread's handler, at each tick. */
void perf_timers_note_tick(struct sampling *sampling);
/* For the drain. Starts or ends the thread's timer. */
void perf_timers_update(struct thread *thread, uint64_t now_ns);
/* Returns when the calling thread has no such timer, and will get none until its next tick.
 * Signals must be blocked. */
void perf_timers_stop_own(struct thread *thread);
