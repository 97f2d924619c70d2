/* What the drain writes for threads that make no calls, so that a blocked thread still shows with
 * its stack and its waiting time. Only the main drain thread may call these. */
#pragma once

#include "record/ring.h"

/* Before a pause ends: does the slow part of what follows, so that the program is not charged. */
void silent_prepare_resume(void);
/* After it has ended, and rings_alert(): reopens the calls that threads entered meanwhile. */
void silent_resume(void);
/* Notes that the thread is still where its last event left it. Returns false if it is gone. */
bool silent_watch(struct ring *ring);
