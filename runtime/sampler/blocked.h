/* Finds where the threads that count calls are blocked.
 *
 * No timer fires while a thread is blocked. So while any thread is counting calls, the drain polls
 * those that ever have. It asks the kernel where each is blocked, and takes a sample of waiting in
 * its place. If the thread's CPU clock then stands still until the next poll, that wait
 * is measured, and costs no further sample. */
#pragma once

#include "thread/thread.h"

/* For the drain. Returns when the next poll is due. */
uint64_t blocked_poll(uint64_t now_ns);
/* For a thread's handler. Wakes the drain if that should be polling and is not. */
void blocked_note_running(const struct thread *thread);

/* Call these around anything that may unload a module, since the drain reads unwind tables. */
void blocked_begin_unloading(void);
void blocked_end_unloading(void);
