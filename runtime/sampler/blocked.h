/* Finds the threads that are blocked within a call that was only counted.
 *
 * No timer fires while a thread is blocked. So while any thread is counting calls, the drain polls
 * the threads' CPU clocks. If one stands still from one poll to the next, the drain asks the kernel
 * where the thread is, and takes a sample in its place. */
#pragma once

#include <stdint.h>

/* For the drain. Returns when the next poll is due, or UINT64_MAX. */
uint64_t blocked_poll(uint64_t now_ns);

/* Call these around anything that may unload a module, since the drain reads unwind tables. */
void blocked_begin_unloading(void);
void blocked_end_unloading(void);
