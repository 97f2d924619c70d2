/* The signal sentinel finds out whether a signal was sent to us alone or to our whole process
 * group. The kernel does not say, and in the second case the program already has the signal.
 *
 * The sentinel is two idle child processes that block all signals, and report on request whether
 * one is pending. The inside child is in our process group, and so gets what the group gets. The
 * outside child has a group of its own. If it has the signal too, the sender chose processes by
 * name, as pkill does, and the program was probably not among them.
 *
 * Linux signals the newest members of a group first, so the inside child has a signal before we
 * do. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* May return NULL, which the other two functions accept. */
struct sentinel *sentinel_start(void);
/* Returns whether the signal was sent to the group. Call it once for each signal that arrives,
 * since it consumes the children's copies. When in doubt it returns false, because a lost signal is
 * worse than a repeated one. */
bool sentinel_query(struct sentinel *sentinel, const siginfo_t *info);
void sentinel_stop(struct sentinel *sentinel);
