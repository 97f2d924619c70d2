#include "record/counting.h"

#include "clock/clock.h"
#include "filter/budget.h"
#include "record/append.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "store/loss.h"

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
    SAMPLE_INTERVAL_NS = 1000000,
    /* The code that times a call has gone cold by then, so this many are timed before the sample.
     */
    WARM_UPS = 2,
    PERIOD_MIN = 16,
    PERIOD_MAX = 1 << 15,
    /* The countdown within a timed call, and during a pause. */
    LONG_COUNTDOWN = 1 << 16,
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

static __attribute__((noinline)) void note_slowly(struct dwell_counter *counter,
                                                  const struct dwell_counter_note *note)
{
    struct slow_path path;

    if (!slow_path_enter(&path, 0))
        return;
    if (thread_make_room(path.thread, COUNTER_NOTE_SLOTS))
        counter_put(path.thread, counter, note);
    slow_path_leave(&path, NULL);
}

/* Notes the calls that have been counted since the last note. */
static void note_batch(struct dwell_counter *counter, bool has_sample)
{
    struct dwell_counter_note note;

    if (!counter_claim(counter, has_sample, &note))
        return;
    if (append_if_room((struct event){note.batch.what, dwell_slot_stack(note.batch.when),
                                      note.from.what, note.from.when}))
        counter_confirm(counter, &note);
    else
        note_slowly(counter, &note);
}

/* A thread that has been alerted must take the slow path before it counts on, since the session may
 * be parking. If the alert comes after this test, so does a revocation. */
static void arm(struct counters *counters, uint32_t number, uint32_t seen)
{
    if (atomic_load_explicit(&own_writer->slow_gap, memory_order_relaxed) != 0)
        counters_arm(counters, number, &counters->stats[number].counter->countdown, seen);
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

static void set_share(struct dwell_counter *counter, uint32_t share)
{
    __atomic_store_n(&counter->label, dwell_counter_label(dwell_counter_serial(counter), share),
                     __ATOMIC_RELAXED);
}

static bool has_counter(const struct counters *counters, uint32_t number)
{
    const struct dwell_counter *counter = counters ? counters->stats[number].counter : NULL;

    return counter && counter->thread == own_thread->serial;
}

/* Sets the thread up, if need be, and gives the function a counter unless `address` is 0. */
static __attribute__((noinline)) void provide(uint32_t number, uintptr_t address)
{
    struct slow_path path;

    if (!slow_path_enter(&path, 0))
        return;
    if (!own_writer->counters)
        counters_create();
    if (own_writer->counters && address)
        counters_provide(path.thread, &own_writer->counters->stats[number], address);
    slow_path_leave(&path, NULL);
}

void counting_add_call(uint32_t number, uintptr_t address)
{
    const struct dwell_batch one = {1, DWELL_SHARE_WHOLE, false};
    struct dwell_counter *counter;

    if (current_mode() == HOOKS_STOPPED)
        loss_count_event();
    if (!mode_is_recording())
        return;
    if (number && !has_counter(own_writer->counters, number))
        provide(number, address);
    counter = number && has_counter(own_writer->counters, number)
                  ? own_writer->counters->stats[number].counter
                  : NULL;
    if (!counter || !counter_restart(counter, 0, 1)) {
        append_event((struct event){dwell_note_what(DWELL_NOTE_COUNTED, address),
                                    dwell_batch_pack(one), 0, 0},
                     0, false);
        return;
    }
    /* The first calls are noted at once, so that the trace has them in their order. */
    if (__atomic_load_n(&counter->claimed, __ATOMIC_RELAXED) < RATE_CALLS ||
        counter_count(counter) - __atomic_load_n(&counter->claimed, __ATOMIC_RELAXED) >=
            LONG_COUNTDOWN)
        note_batch(counter, false);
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
    uint64_t period = clock_ns_to_counts(SAMPLE_INTERVAL_NS) * stats->outermost_calls /
                      MAX(stats->outermost_time - timing, 1);

    return (uint16_t)MAX(MIN(period, PERIOD_MAX), PERIOD_MIN);
}

/* The time of the recent timed calls. Within one long call, it goes by the latest of them. */
static uint64_t recent_time(const struct counters *counters, uint32_t number, uint64_t now)
{
    const struct call_stats *stats = &counters->stats[number];
    uint64_t open_time =
        counting_is_open(counters, number) ? counting_open_time(counters, stats, now) : 0;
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

/* Judges a function by its recent timed calls. */
static void judge_timed_calls(struct counters *counters, uint32_t number, uint64_t now)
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

/* Judges a counted function by how often it was called. */
static void judge_counted_calls(const struct counters *counters, struct call_stats *stats,
                                uint64_t now)
{
    uint64_t cost = cost_of(counter_count(stats->counter) - stats->judged_count);
    enum budget_state budget = budget_charge(now, 0, cost);
    bool is_cold = now - stats->judged > time_to_earn(cost) * COLD_DIVISOR;

    if (budget == BUDGET_AMPLE || (budget == BUDGET_SHORT && is_cold)) {
        stats->is_counted = false;
        stats->period = 0;
        forget_recent_calls(stats);
    }
    note_judged(counters, stats, now);
}

/* The length varies, so that the samples cannot fall in step with the program. */
static uint32_t random_countdown(const struct call_stats *stats, uint64_t now)
{
    return stats->period / 2 + random_below(now, stats->period);
}

/* Judges a counted function after a revocation. Returns whether to take a sample too, which only
 * about one thread for each core does in a tick. */
static bool judge_and_choose_sample(const struct counters *counters, struct call_stats *stats)
{
    uint64_t now = clock_counter();

    judge_counted_calls(counters, stats, now);
    return stats->period == 0 || random_below(now, budget_threads_per_core()) < budget_turns();
}

/* Returns whether the call has been counted. */
static bool take_counted_call(struct counters *counters, uint32_t number, uintptr_t stack,
                              uint32_t seen)
{
    struct call_stats *stats = &counters->stats[number];
    struct dwell_counter *counter = stats->counter;
    bool is_inner = counting_is_open(counters, number) && stack < stats->open_stack;

    counters_disarm(counters, number);
    if (stats->revocations != (uint16_t)seen && !judge_and_choose_sample(counters, stats) &&
        !is_inner) {
        note_batch(counter, false);
        set_share(counter, stats->outermost_share);
        if (!counter_restart(counter, random_countdown(stats, stats->judged >> 1), 1))
            return false;
        arm(counters, number, seen);
        return true;
    }
    is_inner &= stats->is_counted;
    if (!is_inner && stats->period != 0 && stats->warm_ups++ < WARM_UPS)
        return false;
    stats->warm_ups = is_inner ? stats->warm_ups : 0;
    note_batch(counter, !is_inner && stats->period != 0);
    if (!counter_restart(counter, LONG_COUNTDOWN, is_inner))
        return false;
    set_share(counter, stats->is_counted ? 0 : DWELL_SHARE_WHOLE);
    if (stats->is_counted)
        arm(counters, number, seen);
    return is_inner;
}

void counting_end_counted_call(uint32_t number)
{
    struct counters *counters = own_writer->counters;
    uint32_t seen = counters_revocations(counters);
    struct call_stats *stats = &counters->stats[number];
    uint64_t now = own_writer->last_counter;

    atomic_signal_fence(memory_order_seq_cst);
    counters_disarm(counters, number);
    if (!mode_is_recording() || !has_counter(counters, number))
        return;
    if (stats->warm_ups == 0 || dwell_counter_share(stats->counter) == 0)
        note_batch(stats->counter, false);
    set_share(stats->counter, stats->outermost_share);
    if (stats->period &&
        counting_open_time(counters, stats, now) > cost_of(2 * OVERSPENT_TINY_COSTS)) {
        stats->period = 0;
        forget_recent_calls(stats);
    }
    if (stats->period == 0 || stats->warm_ups != 0)
        return;
    counter_restart(stats->counter, random_countdown(stats, now), 0);
    arm(counters, number, seen);
}

/* A timed call would only keep the stack of open calls, which matters little for a frequent one. */
static bool take_paused_call(struct counters *counters, uint32_t number, uint32_t seen)
{
    struct call_stats *stats = &counters->stats[number];

    if (stats->revocations != (uint16_t)seen)
        stats->paused_calls = 0;
    stats->revocations = (uint16_t)seen;
    stats->paused_calls += stats->paused_calls < PAUSED_CALLS_MAX;
    if (stats->paused_calls >=
        (is_hot_elsewhere(stats, number) ? HINTED_CALLS : PAUSED_CALLS_MAX)) {
        uint32_t *countdown = &counters->paused_countdowns[number % PAUSED_COUNTDOWNS];

        atomic_store_explicit(&was_hot[number], true, memory_order_relaxed);
        *countdown = INT32_MAX;
        counters_arm(counters, number, countdown, seen);
        return true;
    }
    return false;
}

bool counting_takes_call_slowly(uint32_t number, uintptr_t address, uintptr_t stack)
{
    struct counters *counters = own_writer->counters;
    uint32_t seen = counters ? counters_revocations(counters) : 0;
    struct call_stats *stats;

    /* The mode is read after the revocations, which follow each change of it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (!counters) {
        uint64_t signals = os_block_signals();

        if (session_own_thread() && !own_writer->counters)
            counters_create();
        os_restore_signals(signals);
        return false;
    }
    if (!mode_is_recording())
        return take_paused_call(counters, number, seen);
    stats = &counters->stats[number];
    if (stats->is_counted) {
        if (!has_counter(counters, number))
            provide(number, address);
        if (has_counter(own_writer->counters, number) &&
            take_counted_call(counters, number, stack, seen))
            return true;
        if (++stats->calls % JUDGED_CALLS != 0)
            return false;
    }
    if (stats->calls != HINTED_CALLS || is_hot_elsewhere(stats, number))
        judge_timed_calls(counters, number, clock_counter());
    return false;
}
