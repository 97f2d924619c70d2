/* The life of recording in one process.
 *
 * It is idle, with no drain thread and no rings, until the first event, and again whenever it has
 * been parked: for exit, for exec, or for a call that needs the process to have one thread. The
 * next event sets it running again. A child process notices that it is one, and starts anew.
 *
 * Unless it says otherwise, a function here needs signals blocked and no ring's lock held. */
#pragma once

#include "dwell/format.h"

#include <stdbool.h>

/* Safe before the loader has relocated the runtime. */
bool session_can_start(void);
/* Does nothing the second time. Signals need not be blocked. */
void session_start(void);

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

/* Gives up recording for good. These four may be called from any thread, at any time. */
void session_stop(enum dwell_loss loss);
void session_note_loss(enum dwell_loss loss, uint64_t events);
/* Whether it has stopped with events in the rings that are worth keeping. */
bool session_has_unsaved_events(void);
/* Also says why, the first time. Not for the drain. */
void session_count_lost(uint64_t events);

/* Saves every event, and marks the process as ended. Signals need not be blocked. */
void session_end(enum dwell_ending ending);
/* The process goes on after all. */
void session_cancel_end(void);
/* Runs `work` while there is no drain thread. Signals need not be blocked. */
void session_run_parked(void (*work)(void *data), void *data);
/* Starts the drain now if this process has anything to record, since it may not be able to later.
 * Signals need not be blocked. */
void session_start_drain_early(void);
