/* Finds the threads that are blocked within a call that was only counted.
 *
 * No timer fires while a thread is blocked. So while any thread is counting calls, the drain polls
 * the threads' CPU clocks. If one stands still from one poll to the next, the drain asks the kernel
 * where the thread is, and takes a sample in its place. */
#pragma once

#include "thread/thread.h"

/* For the drain. Returns when the next poll is due. */
uint64_t blocked_poll(uint64_t now_ns);
/* For a thread's handler. Wakes the drain if that should be polling and is not. */
void blocked_note_running(const struct thread *thread);

/* Call these around anything that may unload a module, since the drain reads unwind tables. */
void blocked_begin_unloading(void);
void blocked_end_unloading(void);
