#include "record/counting.h"

#include "record/append.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "store/loss.h"

enum {
    /* The code that times a call has gone cold by then, so this many are timed before a spot
     * check. */
    WARM_UPS = 2,
    FIRST_CALLS = 128,
    /* The countdown within a timed call, and during a pause. */
    LONG_COUNTDOWN = 1 << 16,
};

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
static void note_batch(struct dwell_counter *counter, bool has_spot_check)
{
    struct dwell_counter_note note;

    if (!counter_claim(counter, has_spot_check, &note))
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
    if (__atomic_load_n(&counter->claimed, __ATOMIC_RELAXED) < FIRST_CALLS ||
        counter_count(counter) - __atomic_load_n(&counter->claimed, __ATOMIC_RELAXED) >=
            LONG_COUNTDOWN)
        note_batch(counter, false);
}

/* Returns whether the call has been counted. */
static bool take_counted_call(struct counters *counters, uint32_t number, uintptr_t stack,
                              uint32_t seen)
{
    struct call_stats *stats = &counters->stats[number];
    struct dwell_counter *counter = stats->counter;
    bool is_inner = counters_is_open(counters, number) && stack < stats->open_stack;

    counters_disarm(counters, number);
    if (stats->revocations != (uint16_t)seen && !judge_counted_calls(counters, stats) &&
        !is_inner) {
        note_batch(counter, false);
        set_share(counter, stats->outermost_share);
        if (!counter_restart(counter, judge_countdown(stats, stats->judged >> 1), 1))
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
    judge_spot_check(counters, stats, now);
    if (stats->period == 0 || stats->warm_ups != 0)
        return;
    counter_restart(stats->counter, judge_countdown(stats, now), 0);
    arm(counters, number, seen);
}

/* A timed call would only keep the stack of open calls, which matters little for a frequent one. */
static bool take_paused_call(struct counters *counters, uint32_t number, uint32_t seen)
{
    uint32_t *countdown = &counters->paused_countdowns[number % PAUSED_COUNTDOWNS];

    if (!judge_paused_call(&counters->stats[number], number, seen))
        return false;
    *countdown = INT32_MAX;
    counters_arm(counters, number, countdown, seen);
    return true;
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
    judge_timed_calls(counters, number);
    return false;
}
