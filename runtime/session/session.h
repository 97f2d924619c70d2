/* The life of recording in one process.
 *
 * It is idle, with no drain thread and no rings, until the first event, and again whenever it has
 * been parked: for exit, for exec, or for a call that needs the process to have one thread. The
 * next event sets it running again. A child process notices that it is one, and starts anew.
 *
 * Unless it says otherwise, a function here needs signals blocked and no ring's lock held. */
#pragma once

#include "thread/thread.h"

#include <stdbool.h>

/* Once, at the start. Returns false if there is no memory. */
bool session_open(void);
/* In a child of fork(). A child made in another way finds out by itself. */
void session_note_fork(void);

/* False in a child process that has not yet started anew. These four may be asked at any time. */
bool session_is_current(void);
/* Also false in a vfork child, which shares our memory but not our threads. */
bool session_is_own_process(void);
bool session_is_running(void);
bool session_has_stopped(void);
/* Returns false if recording cannot go on. */
bool session_await_running(void);
/* Runs `work` on the drain thread, if there is one, and returns whether that was done. If the drain
 * stalls, it may still be at it. */
bool session_call_drain(void (*work)(void *data), void *data);
/* The same, but it starts the drain if need be. Signals need not be blocked. */
bool session_run_on_drain(void (*work)(void *data), void *data);
/* The calling thread's state in this process, or NULL. It may be asked at any time. */
struct thread *session_own_thread(void);

/* Saves every event, and marks the process as ended. Signals need not be blocked. */
void session_end(enum dwell_ending ending);
/* The process goes on after all. */
void session_cancel_end(void);
/* Runs `work`, unless it is NULL, while there is no drain thread. Signals need not be blocked. */
void session_run_parked(void (*work)(void *data), void *data);
/* Starts the drain now if this process has anything to record, since it may not be able to later.
 * Signals need not be blocked. */
void session_start_drain_early(void);
