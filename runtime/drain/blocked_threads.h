/* What the drain writes for threads that make no calls, so that a blocked thread still shows with
 * its stack and its waiting time. Only the main drain thread may call these. */
#pragma once

#include "thread/thread.h"

/* Before a pause ends: does the slow part of what follows, so that the program is not charged. */
void blocked_threads_prepare_resume(void);
/* After it has ended, and threads_alert(): reopens the calls that threads entered meanwhile. */
void blocked_threads_resume(void);
/* Notes that the thread is still where its last event left it. Returns false if it is gone. */
bool blocked_threads_watch(struct thread *thread);
