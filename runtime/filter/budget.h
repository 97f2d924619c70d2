/* The CPU time that timing patched calls may add, for the whole process.
 *
 * The budget is a share of the time of each core that the process keeps busy, and of at least one.
 * So a process that is mostly idle can time every call. What is not spent is saved, for up to a
 * second. Times are in counts of clock_counter(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum budget_state {
    BUDGET_AMPLE,     /* It would pay for timing every call. */
    BUDGET_SHORT,     /* It pays for the calls that are timed, but would not for all. */
    BUDGET_OVERSPENT, /* It does not even pay for those. */
};

/* Takes the cost of some timed calls, and what some counted calls would have cost. */
enum budget_state budget_charge(uint64_t now, uint64_t timed_cost, uint64_t counted_cost);
/* How long one core takes to earn `cost`. */
uint64_t budget_time_to_earn(uint64_t cost);
/* How many threads that count calls share one core's budget. At least 1. */
uint32_t budget_threads_per_core(void);
/* Over how many of the drain's ticks those threads take turns to judge their functions again. */
uint32_t budget_turns(void);
/* For the drain, now and then: sees how many cores the process has kept busy. */
void budget_measure_load(uint64_t now_ns, uint32_t counting_threads);
