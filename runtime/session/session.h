/* The session is the life of recording in one process. Its state changes only under its lock:
 *
 *   IDLE    -> RUNNING  A thread has an event or other work for the drain, and starts the drain.
 *   RUNNING -> PARKING  A thread is about to exit or exec, or to make a call for which the process
 *                       must have one thread. No thread can enter the slow path now.
 *   PARKING -> IDLE     The same thread, once the drain has saved every event and ended.
 *   any     -> FORKED   A child process finds the session zeroed, however the child was made.
 *   FORKED  -> IDLE     The child, at its first event, resets the PER_PROCESS variables.
 *
 * A process begins IDLE, with no drain thread and no chunks. After loss_stop(), every state but
 * FORKED reads as STOPPED.
 *
 * Unless it says otherwise, a function here needs signals blocked and no thread's lock held. */
#pragma once

#include "thread/thread.h"

#include <stdbool.h>

/* Once, at the start. Returns false if there is no memory. */
bool session_open(void);
/* The child's handler for fork(). A child made in another way finds out at its first event. */
void session_note_fork(void);

/* These three may be called at any time. The first is false while the state is FORKED. */
bool session_is_current(void);
bool session_is_running(void);
bool session_has_stopped(void);
/* Brings the session to RUNNING. Returns false if recording cannot go on. */
bool session_await_running(void);
/* Runs `work` on the drain thread, if there is one, and returns whether that was done. After a
 * stall it returns false while the drain may still be using `data`. */
bool session_call_drain(void (*work)(void *data), void *data);
/* Like session_call_drain(), but starts the drain if need be. Signals need not be blocked. */
bool session_run_on_drain(void (*work)(void *data), void *data);
/* The calling thread's state in this process, or NULL. It may be called at any time. */
struct thread *session_own_thread(void);

/* Saves every event, and marks the process as ended. Signals need not be blocked. */
void session_end(enum dwell_ending ending);
/* Undoes session_end() when the process goes on after all, as after a failed exec. */
void session_cancel_end(void);
/* Runs `work`, unless it is NULL, while there is no drain thread. Signals need not be blocked. */
void session_run_parked(void (*work)(void *data), void *data);
/* Starts the drain now if this process has anything to record, since it may not be able to later.
 * Signals need not be blocked. */
void session_start_drain_early(void);
