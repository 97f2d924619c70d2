/* The drain thread. It saves the rings, and does all else that needs a descriptor. It starts more
 * threads to share the saving when it cannot keep up. It never takes the loader's lock, and never
 * waits for a lock that a thread of the program may hold while waiting for it. */
#pragma once

#include "os/credentials.h"

/* Once, at the start. */
void drain_prepare(void);

/* With the session's lock held: */
bool drain_start(bool may_be_in_exec);
/* Returns false if the wait was given up. The drain may then still be using `data`. */
bool drain_call(void (*work)(void *data), void *data);
/* Saves every event and ends the threads, if there are any. Returns false if that was given up. */
bool drain_finish(void);
void drain_await_removal(void);

/* On the drain thread. The first returns whether it could. */
bool drain_take_credentials(const struct credentials *credentials);
void drain_follow_capabilities(void);
