/* Measures what the hooks cost, on the thread that pays it and all through the run. */
#pragma once

#include "thread/thread.h"

/* Once, at the start: the two ways to call an empty function that it times. */
void calibrate_set_calls(void (*with_hooks)(void), void (*into_library)(void));
/* Updates ring->cost, which is then never 0. Only during a visit. */
void calibrate(struct thread *thread);
/* Under --clock=exact, each event takes as long to leave the slow path as it took to reach it. */
void calibrate_note_arrival(struct thread *thread, uint64_t delay_ns);
