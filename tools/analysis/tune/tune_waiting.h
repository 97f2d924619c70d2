/* Finds the functions that block, as on a lock or a sleep.
 *
 * A function's waiting may also be preemption. But preemption hits every function alike, in
 * proportion to its CPU time, hooks included. So a function is taken to block if it waits far more
 * than the other functions do for the same CPU time. */
#pragma once

#include "analysis/profile.h"

/* A call is slow from 10 us, less a margin for the noise of one trace. */
static const double SLOW_CALL_NS = 8000;
/* A single preemption can last this long, even if no other function was preempted. */
static const double STRAY_NS = 25e6;

/* `raw` is a profile with the hooks' cost left in. For each of its functions that blocks, sets
 * `explained_ns[id]` to the most waiting that preemption could explain, which is at least STRAY_NS.
 */
void tuning_find_waits(const struct profile *raw, int64_t *explained_ns);
