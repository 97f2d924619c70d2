/* What the drain writes for threads that make no calls, so that a blocked thread still shows with
 * its stack and its waiting time. Only the main drain thread may call these. */
#pragma once

#include "thread/thread.h"

/* Call it before a pause ends. It takes the chunks that blocked_threads_resume() will need, so that
 * this slow work is not counted as the program's time. */
void blocked_threads_prepare_resume(void);
/* Call it after the pause has ended and after threads_alert(). It reopens the calls that threads
 * entered during the pause. */
void blocked_threads_resume(void);
/* Notes that the thread is still in the call where its last event left it. Returns false if the
 * thread is gone. */
bool blocked_threads_watch(struct thread *thread);
/* With the lock held of a thread that has ended or been alerted, notes all that its counters hold.
 * Returns false if its ring had no room for all. */
bool blocked_threads_flush_counters(struct thread *thread);
/* With the thread's lock held, notes what an idle thread has counted, as far as there is room. */
void blocked_threads_note_counted_calls(struct thread *thread);
/* With the thread's lock held, notes the time up to now, and makes room for a sample. Returns false
 * if there is none. Call thread_give_position() afterwards. */
bool blocked_threads_open_ring(struct thread *thread);
/* With the thread's lock held, adds its counted calls and its time until now to its ring. The
 * thread may be running. With `seals`, it then gets a new chunk, so that the last can be saved. */
void blocked_threads_update(struct thread *thread, bool seals);
