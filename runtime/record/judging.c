#include "record/judging.h"

#include "clock/clock.h"
#include "filter/budget.h"

enum {
    /* What the drain spends on a timed call. */
    DRAIN_CALL_PS = 10000,
    /* Calls that are timed within a budget are far apart, so they miss the caches, and cost this
     * many times what was measured in a loop. */
    COLD_FACTOR = 4,
    /* A call is tiny if it is shorter than so many times the cost of timing it. The second holds
     * while the budget is overspent. A function with longer calls is never given up. */
    TINY_COSTS = 16,
    OVERSPENT_TINY_COSTS = 37,
    /* A function is hot if timing it takes this part of the budget, and cold below the second. */
    HOT_DIVISOR = 100,
    COLD_DIVISOR = 400,
    /* A function switches stacks if this part of its calls seem to. A jump can make one seem to. */
    SWITCH_DIVISOR = 16,
    /* At this count the sums of recent calls are halved. */
    RECENT_CALLS = 1024,
    /* How often a function is called is judged over this many calls. */
    RATE_CALLS = 128,
    /* A counted function has one call timed in about this much of its time. */
    SPOT_CHECK_INTERVAL_NS = 1000000,
    PERIOD_MIN = 16,
    PERIOD_MAX = 1 << 15,
    PAUSED_CALLS_MAX = 32,
};

/* By function: some thread has counted it, or found it frequent during a pause. It is a hint, and
 * needs no ordering. */
static INHERITED _Atomic bool was_hot[NUMBERS_MAX];

/* What it costs to time so many calls, in counts. */
static uint64_t cost_of(uint64_t calls)
{
    const struct dwell_cost *cost = &own_thread->calibration.cost;

    return calls *
           clock_ns_to_counts(COLD_FACTOR * 2 * (cost->timed_ps + cost->trampoline_ps) +
                              DRAIN_CALL_PS) /
           1000;
}

/* How long a thread takes to earn that with its part of the budget. */
static uint64_t time_to_earn(uint64_t cost)
{
    return budget_time_to_earn(cost) * budget_threads_per_core();
}

/* A number below `limit`, for which the clock's noise is random enough. */
static uint32_t random_below(uint64_t now, uint32_t limit)
{
    return (uint32_t)((now * UINT64_C(0x9e3779b97f4a7c15) >> 32) * limit >> 32);
}

static void forget_recent_calls(struct call_stats *stats)
{
    stats->calls = stats->outermost_calls = stats->switches = 0;
    stats->depth_sum = 0;
    stats->outermost_time = 0;
}

static uint16_t period_for(const struct call_stats *stats)
{
    /* Much of a tiny call's measured time is that of timing it. */
    uint64_t timing = MIN(cost_of(stats->outermost_calls), stats->outermost_time);
    uint64_t period = clock_ns_to_counts(SPOT_CHECK_INTERVAL_NS) * stats->outermost_calls /
                      MAX(stats->outermost_time - timing, 1);

    return (uint16_t)MAX(MIN(period, PERIOD_MAX), PERIOD_MIN);
}

/* The time of the recent timed calls. Within one long call, it goes by the latest of them. */
static uint64_t recent_time(const struct counters *counters, uint32_t number, uint64_t now)
{
    const struct call_stats *stats = &counters->stats[number];
    uint64_t open_time =
        counters_is_open(counters, number) ? counters_open_time(counters, stats, now) : 0;
    uint64_t passed = now - stats->judged;

    passed -= MIN(counters->overhead - stats->judged_overhead, passed);
    if (open_time > passed)
        return passed * stats->calls / ((stats->calls - 1U) % RATE_CALLS + 1);
    return stats->outermost_time + open_time;
}

static void note_judged(const struct counters *counters, struct call_stats *stats, uint64_t now)
{
    stats->judged = now;
    stats->judged_overhead = counters->overhead;
    stats->judged_count = stats->counter ? counter_count(stats->counter) : 0;
    stats->revocations = (uint16_t)counters_revocations(counters);
}

static bool is_hot_elsewhere(const struct call_stats *stats, uint32_t number)
{
    return !stats->counter && atomic_load_explicit(&was_hot[number], memory_order_relaxed);
}

static void judge_recent_calls(struct counters *counters, uint32_t number, uint64_t now)
{
    struct call_stats *stats = &counters->stats[number];
    enum budget_state budget = budget_charge(now, cost_of(MIN(stats->calls, JUDGED_CALLS)), 0);
    bool has_rate = stats->calls % RATE_CALLS == 0;
    bool is_hot =
        (has_rate && now - stats->judged < time_to_earn(cost_of(RATE_CALLS)) * HOT_DIVISOR) ||
        is_hot_elsewhere(stats, number);
    uint64_t tiny = cost_of(budget == BUDGET_OVERSPENT ? OVERSPENT_TINY_COSTS : TINY_COSTS);
    uint64_t time = recent_time(counters, number, now);

    counters->call_cost = cost_of(1) / COLD_FACTOR;
    if (stats->period) {
        stats->period = period_for(stats);
    } else if ((budget == BUDGET_OVERSPENT || (budget == BUDGET_SHORT && is_hot)) &&
               time < stats->calls * tiny && stats->switches * SWITCH_DIVISOR < stats->calls) {
        stats->is_counted = true;
        stats->period = time < stats->outermost_calls * tiny ? period_for(stats) : 0;
        /* Each moment lies within as many calls as the recursion is deep. */
        stats->outermost_share =
            (uint16_t)(DWELL_SHARE_WHOLE * stats->calls / MAX(stats->depth_sum, stats->calls));
        forget_recent_calls(stats);
        note_judged(counters, stats, now);
        atomic_store_explicit(&was_hot[number], true, memory_order_relaxed);
    } else if (has_rate) {
        note_judged(counters, stats, now);
    }
    if (stats->calls >= RECENT_CALLS) {
        stats->calls /= 2;
        stats->outermost_calls /= 2;
        stats->switches /= 2;
        stats->depth_sum /= 2;
        stats->outermost_time /= 2;
    }
}

void judge_timed_calls(struct counters *counters, uint32_t number)
{
    const struct call_stats *stats = &counters->stats[number];

    if (stats->calls != HINTED_CALLS || is_hot_elsewhere(stats, number))
        judge_recent_calls(counters, number, clock_counter());
}

bool judge_counted_calls(const struct counters *counters, struct call_stats *stats)
{
    uint64_t now = clock_counter();
    uint64_t cost = cost_of(counter_count(stats->counter) - stats->judged_count);
    enum budget_state budget = budget_charge(now, 0, cost);
    bool is_cold = now - stats->judged > time_to_earn(cost) * COLD_DIVISOR;

    if (budget == BUDGET_AMPLE || (budget == BUDGET_SHORT && is_cold)) {
        stats->is_counted = false;
        stats->period = 0;
        forget_recent_calls(stats);
    }
    note_judged(counters, stats, now);
    return stats->period == 0 || random_below(now, budget_threads_per_core()) < budget_turns();
}

uint32_t judge_countdown(const struct call_stats *stats, uint64_t now)
{
    return stats->period / 2 + random_below(now, stats->period);
}

void judge_spot_check(const struct counters *counters, struct call_stats *stats, uint64_t now)
{
    if (stats->period &&
        counters_open_time(counters, stats, now) > cost_of(2 * OVERSPENT_TINY_COSTS)) {
        stats->period = 0;
        forget_recent_calls(stats);
    }
}

bool judge_paused_call(struct call_stats *stats, uint32_t number, uint32_t seen)
{
    if (stats->revocations != (uint16_t)seen)
        stats->paused_calls = 0;
    stats->revocations = (uint16_t)seen;
    stats->paused_calls += stats->paused_calls < PAUSED_CALLS_MAX;
    if (stats->paused_calls < (is_hot_elsewhere(stats, number) ? HINTED_CALLS : PAUSED_CALLS_MAX))
        return false;
    atomic_store_explicit(&was_hot[number], true, memory_order_relaxed);
    return true;
}
