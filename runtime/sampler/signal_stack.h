/* The stacks that a thread takes its samples on, since its own may be nearly full.
 *
 * The kernel puts the signal's frame on the thread's signal stack: the program's if it has set one,
 * and otherwise ours, which the program is not told of. The handler then moves to a work stack. */
#pragma once

#include "thread/thread.h"

/* On the slow path. Returns false if the thread has no signal stack that is large enough. */
bool signal_stack_start(struct thread *thread);
/* The calling thread's signal stack of ours. It is disabled if there is none. */
stack_t signal_stack_own(void);
/* The top of the calling thread's work stack, or NULL. */
void *signal_stack_work_top(void);
/* Whether a sample may use the signal stack that the program is about to set. */
bool signal_stack_is_safe(const stack_t *stack);
/* Whether there would be room for a sample now, even if a handler is using the signal stack. */
bool signal_stack_has_room(void);
