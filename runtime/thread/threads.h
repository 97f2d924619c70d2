/* The list of all threads of the process. */
#pragma once

#include "thread/thread.h"

struct thread *threads_first(void);
/* The state for the calling thread, or NULL. */
struct thread *thread_create(void);
/* For the drain, once the thread is gone and its chunks are saved. */
void thread_recycle(struct thread *thread);
/* In a child process: makes the parent's threads inherited ones. */
void threads_leave(void);
bool thread_is_inherited(const struct thread *thread);

/* Sends every thread's next event down the slow path. */
void threads_alert(void);
uint32_t threads_alert_count(void);
