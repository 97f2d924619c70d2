/* The list of all threads of the process. */
#pragma once

#include "thread/thread.h"

struct thread *threads_first(void);
/* Makes the state for the calling thread. Returns NULL if there is no memory. */
struct thread *thread_create(void);
/* For the thread itself. Returns how many others have ended and are not yet recycled. */
uint32_t thread_end(struct thread *thread);
/* For the drain, once the thread is gone and its chunks are saved. */
void thread_recycle(struct thread *thread);
/* In a child process: marks every struct thread that exists as the parent's. */
void threads_leave(void);
bool thread_is_inherited(const struct thread *thread);

/* Sends every thread's next event down the slow path. */
void threads_alert(void);
/* How often that was done. The slow path compares counts, so as not to overwrite an alert. */
uint32_t threads_alert_count(void);
