/* Takes samples of each thread's stack, by which readers divide the CPU time of timed calls.
 *
 * A thread's CPU timer signals it at each kernel tick that finds it running. The handler unwinds
 * the stack, and puts the sample in the thread's ring, between the events around it. A busy thread
 * may get a perf timer too (perf_timers.h). That sees only user mode, so ticks then stand only for
 * the time in the kernel. Threads that are blocked are sampled by the drain (blocked.h). */
#pragma once

#include <signal.h>

/* Once, when the first modules have been patched. */
void sampler_start(void);
/* Call it before the program sets its thread's signal stack. If that is not safe to use, the
 * thread takes no more samples. */
void sampler_check_signal_stack(const stack_t *stack);
