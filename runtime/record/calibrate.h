/* Measures what the hooks cost, on the thread that pays it and all through the run. */
#pragma once

#include "thread/thread.h"

/* Once, at the start. Takes the two empty calls to time: one through the hooks, and one through the
 * trampoline of --libcalls. */
void calibrate_set_calls(void (*with_hooks)(void), void (*into_library)(void));
/* Updates the thread's calibration, after which its `timed_ps` is never 0. Call it only on the slow
 * path. */
void calibrate(struct thread *thread);
/* Under --clock=exact every event takes the slow path. Takes the time that an event needed to get
 * there as the cost of a hook, since the way back is about as long. */
void calibrate_note_arrival(struct thread *thread, uint64_t delay_ns);
