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
 * a sample. Calls within a timed call of the same function are only counted. If the outermost calls
 * are not tiny, as in a recursive descent, or if a sample was not, the period is 0 and all of those
 * are timed. So a function keeps its true total, however many calls lie within it.
 *
 * A function is hot if this thread calls it often, or if another has counted it and this one has
 * not yet. So each of many threads does not have to learn that, and judges after HINTED_CALLS.
 *
 * A function that switches stacks stays TIMED, since its events show when the switches happen.
 *
 * During a pause, a function that is called often gets a countdown that counts for nothing. */
#pragma once

#include "process/mode.h"
#include "thread/counters.h"

enum { JUDGED_CALLS = 16, HINTED_CALLS = 4 };

/* `stack` is that of the call's events in all of these, and a `number` of 0 is always timed. */

bool counting_takes_call_slowly(uint32_t number, uintptr_t address, uintptr_t stack);
void counting_end_counted_call(uint32_t number);
/* Counts a call that cannot be timed. */
void counting_add_call(uint32_t number, uintptr_t address);

/* Whether this call is not to be timed. It has then been counted. */
static inline bool counting_takes_call(uint32_t number, uintptr_t address, uintptr_t stack)
{
    struct counters *counters = own_writer->counters;

    if (number == 0 ||
        likely(counters && mode_is_recording() && !counters->stats[number].is_counted &&
               ++counters->stats[number].calls % JUDGED_CALLS != 0 &&
               counters->stats[number].calls != HINTED_CALLS))
        return false;
    return counting_takes_call_slowly(number, address, stack);
}

static inline bool counting_is_open(const struct counters *counters, uint32_t number)
{
    uint32_t index = counters->stats[number].open_index;

    return index <= counters->open_count && counters->open_numbers[index] == number;
}

/* The time of the open call so far, without what the tracer and other threads took from it. */
static inline uint64_t counting_open_time(const struct counters *counters,
                                          const struct call_stats *stats, uint64_t now)
{
    return stats->opened ? (uint64_t)MAX((int64_t)(now - counters->overhead - stats->opened), 0)
                         : 0;
}

/* Call these two just after recording the entry and the exit of a timed call. */
static inline void counting_note_entry(uint32_t number, uintptr_t stack)
{
    struct counters *counters = own_writer->counters;
    struct call_stats *stats;

    if (number == 0 || !counters)
        return;
    stats = &counters->stats[number];
    counters->overhead += counters->call_cost;
    if (counting_is_open(counters, number) && stack < stats->open_stack) {
        stats->depth_sum += ++stats->depth;
        return;
    }
    stats->depth_sum += stats->depth = 1;
    stats->open_stack = stack;
    stats->opened = mode_is_recording() ? own_writer->last_counter - counters->overhead : 0;
    counters->open_count = stats->open_index = MIN(counters->open_count + 1, OPEN_CALLS_MAX - 1);
    counters->open_numbers[stats->open_index] = number;
}

static inline void counting_note_exit(uint32_t number, uintptr_t stack)
{
    struct counters *counters = own_writer->counters;
    struct call_stats *stats;

    if (number == 0 || !counters || !counting_is_open(counters, number))
        return;
    stats = &counters->stats[number];
    stats->switches += stack != stats->open_stack && stats->depth == 1;
    if (stack < stats->open_stack) {
        stats->depth -= stats->depth > 1;
        return;
    }
    counters->open_count = stats->open_index - 1U;
    stats->outermost_calls++;
    stats->outermost_time += counting_open_time(counters, stats, own_writer->last_counter);
    if (stats->is_counted)
        counting_end_counted_call(number);
}
