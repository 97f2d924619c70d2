/* The drain is the runtime's own thread. It saves the rings, and does all else that needs a
 * descriptor. When it falls behind, it starts helpers that share the saving. It never takes the
 * loader's lock, and never blocks on a lock that a thread of the program may hold while waiting for
 * the drain.
 *
 * Its stages and its loop are laid out in drain.c. */
#pragma once

#include "os/credentials.h"

/* Once, at the start: notes which cores the drain may run on. */
void drain_prepare(void);
/* Has the main drain thread call `serve` in each round. It returns the time by which it wants to be
 * called again, which is later than `now_ns`. */
void drain_set_sampler(uint64_t (*serve)(uint64_t now_ns));

/* With the session's lock held: */

/* Returns whether the drain is working. Set `may_be_in_exec` if another thread may be in exec(). */
bool drain_start(bool may_be_in_exec);
/* Runs `work` on the drain thread and waits for it. Returns false if the wait was given up, and the
 * drain may then still be using `data`. */
bool drain_call(void (*work)(void *data), void *data);
/* Saves every event, and ends the drain's threads if there are any. Returns false if the wait was
 * given up. */
bool drain_finish(void);
/* After drain_finish(), waits until the kernel no longer counts the thread in the process. */
void drain_await_removal(void);

/* On the drain thread: */

/* Takes on the program's users and groups, and returns whether that worked. */
bool drain_take_credentials(const struct credentials *credentials);
/* Drops the capabilities that the program's main thread has dropped. */
void drain_follow_capabilities(void);
/* On the drain: saves and recycles the threads that have ended. */
void drain_recycle_threads(void *unused);
