/* Decides, for each thread, which patched functions are timed and which are only counted.
 *
 * A function begins TIMED, and is judged after every JUDGED_CALLS timed calls:
 *
 *   TIMED   -> COUNTED  Its calls are tiny, and either it is hot and the budget is short, or the
 *                       budget is overspent. filter/budget.h has those words.
 *   COUNTED -> TIMED    It is no longer hot, or the budget is ample again. This is judged at its
 *                       first call after each revocation, which the drain makes at every tick, or
 *                       in turns if many threads share a core.
 *
 * The stub of a COUNTED function counts down, and then sends calls here until one has been timed as
 * a spot check. Calls within a timed call of the same function are only counted. If the outermost
 * calls are not tiny, as in a recursive descent, or if a spot check was not, the period is 0 and
 * all of those are timed. So a function keeps its true total, however many calls lie within it.
 *
 * A function is hot if this thread calls it often, or if another has counted it and this one has
 * not yet. So each of many threads does not have to learn that, and judges after HINTED_CALLS.
 *
 * A function that switches stacks stays TIMED, since its events show when the switches happen.
 *
 * During a pause, a function that is called often gets a countdown that counts for nothing. */
#pragma once

#include "thread/counters.h"

enum { JUDGED_CALLS = 16, HINTED_CALLS = 4 };

/* Judges a function by its recent timed calls. */
void judge_timed_calls(struct counters *counters, uint32_t number);
/* Judges a counted function after a revocation, by how often it was called. Returns whether to take
 * a spot check too, which only about one thread for each core does in a tick. */
bool judge_counted_calls(const struct counters *counters, struct call_stats *stats);
/* Judges a counted function by its timed call that ends `now`. */
void judge_spot_check(const struct counters *counters, struct call_stats *stats, uint64_t now);
/* Returns whether the function is frequent. `seen` is the thread's revocations. */
bool judge_paused_call(struct call_stats *stats, uint32_t number, uint32_t seen);

/* How many calls to count before the next spot check. It varies, so that the spot checks cannot
 * fall in step with the program. */
uint32_t judge_countdown(const struct call_stats *stats, uint64_t now);
