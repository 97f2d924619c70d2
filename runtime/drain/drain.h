/* The drain thread. It saves the rings, and does all else that needs a descriptor. It starts more
 * threads to share the saving when it cannot keep up. It never takes the loader's lock, and never
 * waits for a lock that a thread of the program may hold while waiting for it. */
#pragma once

#include "os/os.h"

/* How often a waiting thread checks that the drain is still there. */
#define DRAIN_PATIENCE_NS (100 * NS_PER_MS)

/* Once, at the start. */
void drain_prepare(void);
/* In a child process, which has no drain. */
void drain_forget(void);

/* From any thread: */
bool drain_is_working(void);
void drain_wake(void);
/* The same, for work that can wait a moment. */
void drain_nudge(void);

/* With the session's lock held: */
bool drain_start(void);
void drain_call(void (*work)(void *data), void *data);
/* Saves every event and ends the threads, if there are any. */
void drain_finish(void);
void drain_await_removal(void);

/* On the drain thread: ends the others, which it starts again when it needs them. */
void drain_dismiss_helpers(void);
