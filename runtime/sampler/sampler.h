/* Takes samples of each thread's stack, by which readers divide the CPU time of timed calls.
 *
 * A thread's CPU timer signals it at each kernel tick that finds it running. The handler unwinds
 * the stack, and puts the sample in the thread's ring, between the events around it. A busy thread
 * may get a perf timer too (perf_timers.h). That sees only user mode, so only ticks stand for the
 * time in the kernel. Threads that are blocked are sampled by the drain (blocked.h). */
#pragma once

#include <stdbool.h>

/* Once, when the first modules have been patched. */
void sampler_start(void);
/* Whether this process takes samples, or would if it loaded a module to patch. */
bool sampler_is_on(void);
/* Ends the calling thread's signals, or lets its next slow path start them again. */
void sampler_forbid(bool is_now_forbidden);
/* Puts off the signals of the calling thread's ticks, or ends that. */
void sampler_hold_ticks(bool is_held);
