/* Counts the patched calls that reach the runtime and are not to be timed, notes what stubs have
 * counted, and gives them new countdowns. record/judging.h says which calls those are. */
#pragma once

#include "process/mode.h"
#include "record/judging.h"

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

/* Call these two just after recording the entry and the exit of a timed call. */
static inline void counting_note_entry(uint32_t number, uintptr_t stack)
{
    struct counters *counters = own_writer->counters;
    struct call_stats *stats;

    if (number == 0 || !counters)
        return;
    stats = &counters->stats[number];
    counters->overhead += counters->call_cost;
    if (counters_is_open(counters, number) && stack < stats->open_stack) {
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

    if (number == 0 || !counters || !counters_is_open(counters, number))
        return;
    stats = &counters->stats[number];
    stats->switches += stack != stats->open_stack && stats->depth == 1;
    if (stack < stats->open_stack) {
        stats->depth -= stats->depth > 1;
        return;
    }
    counters->open_count = stats->open_index - 1U;
    stats->outermost_calls++;
    stats->outermost_time += counters_open_time(counters, stats, own_writer->last_counter);
    if (stats->is_counted)
        counting_end_counted_call(number);
}
