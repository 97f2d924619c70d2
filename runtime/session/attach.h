/* Attaches a thread of the program to the session, which gives it a struct thread. */
#pragma once

#include "thread/thread.h"

/* Once, at the start. Each attached thread will call `on_ending` from a pthread key's destructor.
 */
void attach_start(void (*on_ending)(void *thread));
/* Returns the calling thread's state, and makes it if need be. Returns NULL if there is no memory.
 * Signals must be blocked. */
struct thread *attach_own_thread(void);
