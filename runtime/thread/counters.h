/* A thread's counters of patched functions, and what it knows about their calls.
 *
 * A function gets a number at its first call in the process. Its stub looks that number up in the
 * thread's `countdowns`. If the entry is NULL, or the countdown has run out, the call goes to the
 * runtime. A countdown is part of a struct dwell_counter, which lies in a chunk of the rings file
 * and so outlasts a kill. Only a function that the thread has counted has one.
 *
 * Only the thread and its signal handlers write here, except that the drain may set entries of
 * `countdowns` to NULL at any time, and may note a counter's calls or close it. A thread can be
 * stopped, or jump away, between any two steps of noting a batch. So whoever is in doubt notes the
 * calls again, and the encoder drops those that it has had. record/judging.h makes the decisions.
 */
#pragma once

#include "thread/thread.h"

/* Times are in counts of clock_counter(). A signal handler may upset these numbers, which is
 * harmless, since no call is counted by them. */
struct call_stats {
    /* The outermost timed call in progress, if `open_numbers` confirms it. */
    uintptr_t open_stack;
    uint64_t opened; /* Less the thread's `overhead`. 0 if that was during a pause. */
    uint16_t open_index, depth;
    /* Recent timed calls. */
    uint16_t calls, outermost_calls;
    uint16_t switches; /* Returns on another stack than that of the latest entry. */
    uint32_t depth_sum;
    uint16_t period; /* One outermost call in about so many is timed. 0 for all. */
    uint16_t outermost_share;
    uint64_t outermost_time;
    /* When the function was last judged, and the count and the revocations then. */
    uint64_t judged, judged_overhead;
    uint32_t judged_count;
    uint16_t revocations;
    bool is_counted, is_listed;
    uint8_t
        warm_ups; /* Calls that have been timed since the countdown ran out, before a spot check. */
    uint8_t paused_calls; /* Since the last revocation. */
    struct dwell_counter *counter;
};

enum {
    NUMBERS_MAX = 1 << 18,
    OPEN_CALLS_MAX = 1024,
    COUNTER_NOTE_SLOTS = 2,
    PAUSED_COUNTDOWNS = 32,
    PREFETCHED_GROUPS = 4
};

struct counters {
    _Alignas(64) _Atomic(void *) *countdowns;
    struct call_stats *stats;
    /* The numbers whose countdown has ever been set. */
    _Atomic uint32_t *listed, listed_count;
    _Atomic bool is_armed;        /* Some countdown has been set since the last revocation. */
    _Atomic uint32_t revocations; /* Those of this thread alone. */
    uint32_t flushed_revocations, flushed_shared_revocations, last_serial;
    uint64_t revoked_ns; /* When the thread first saw a revocation since then, or 0. */
    /* What stubs count down during a pause. With only one, each call would wait for the last. */
    uint32_t paused_countdowns[PAUSED_COUNTDOWNS];
    /* The time that the thread has spent in timing calls or waiting for a core, and what each timed
     * call adds to that. */
    uint64_t overhead, call_cost;
    struct dwell_chunk *chunk; /* The counters from `next` to `end` are this thread's to use. */
    struct dwell_counter *next, *end;
    const struct dwell_counter *first_groups[PREFETCHED_GROUPS];
    /* The functions that have a timed call in progress, outermost first, from index 1. */
    uint32_t open_count, open_numbers[OPEN_CALLS_MAX];
};

/* What stubs read. It is all NULL for a thread that has no counters. */
extern THREAD_LOCAL _Atomic(void *) *own_countdowns;
extern _Atomic uint32_t counters_shared_revocations;

static inline uint32_t counters_revocations_of_all(void)
{
    return atomic_load_explicit(&counters_shared_revocations, memory_order_relaxed);
}

/* It changes whenever the thread's countdowns are revoked. */
static inline uint32_t counters_revocations(const struct counters *counters)
{
    return counters_revocations_of_all() +
           atomic_load_explicit(&counters->revocations, memory_order_relaxed);
}

/* Before the first call, sizes the tables for a program with so many functions. */
void counters_prepare(size_t functions);
/* Returns 0 when there are no more. */
uint32_t counters_take_number(void);

/* Gives the calling thread, which has just been attached, the counters of its writer, if any. */
void counters_attach(void);
/* Makes the counters of the calling thread, which is attached. Signals must be blocked. */
void counters_create(void);
/* With the thread's lock held, gives the function a counter that is this thread's. */
void counters_provide(struct thread *thread, struct call_stats *stats, uintptr_t address);
/* Sets what the function's stub counts down, unless there has been a revocation since the caller
 * saw `revocations`. */
void counters_arm(struct counters *counters, uint32_t number, void *countdown,
                  uint32_t revocations);

static inline uint32_t counter_count(const struct dwell_counter *counter)
{
    return dwell_countdown_count(__atomic_load_n(&counter->countdown, __ATOMIC_RELAXED));
}

static inline void counters_disarm(struct counters *counters, uint32_t number)
{
    atomic_store_explicit(&counters->countdowns[number], NULL, memory_order_relaxed);
}

/* Whether the function has a timed call in progress. */
static inline bool counters_is_open(const struct counters *counters, uint32_t number)
{
    uint32_t index = counters->stats[number].open_index;

    return index <= counters->open_count && counters->open_numbers[index] == number;
}

/* The time of the open call so far, without what the tracer and other threads took from it. */
static inline uint64_t counters_open_time(const struct counters *counters,
                                          const struct call_stats *stats, uint64_t now)
{
    return stats->opened ? (uint64_t)MAX((int64_t)(now - counters->overhead - stats->opened), 0)
                         : 0;
}

/* Restarts the countdown, and counts `calls` more. Returns false if the counter is closed. */
bool counter_restart(struct dwell_counter *counter, uint32_t countdown, uint32_t calls);
/* Makes the note of the calls that may be in none yet, and returns false if there are none. Call
 * counter_confirm() once the note is in the ring. */
bool counter_claim(struct dwell_counter *counter, bool has_spot_check,
                   struct dwell_counter_note *note);
void counter_confirm(struct dwell_counter *counter, const struct dwell_counter_note *note);

/* With the thread's lock held: */

/* Notes a counter's calls on the slow path, or on the drain. The ring must have room. */
void counter_put(struct thread *thread, struct dwell_counter *counter,
                 const struct dwell_counter_note *note);
/* Whether the thread has counted calls that it is not about to note. */
bool counters_have_news(const struct thread *thread);
/* Sends the next call of each function to the runtime. */
void counters_disarm_all(struct counters *counters);
/* Notes the counted calls that the thread's ring lacks. With `is_final`, for a thread that has
 * ended or a session that is parking, it first closes the counters, and takes the claimed calls
 * too. Returns false if `make_room` fails. */
bool counters_flush(struct thread *thread, bool is_final, bool (*make_room)(struct thread *thread));
/* The same for the thread itself, on the slow path. */
void counters_flush_own(struct thread *thread);

/* Whether the thread has counted a call since the last revocation. Any thread may ask. */
bool counters_are_armed(const struct thread *thread);

/* For a thread that has waited, while others may have taken its place in the caches. Its stubs
 * would otherwise fetch one line at a time. `counters` may be NULL. */
void counters_prefetch(const struct counters *counters, uint64_t wait_ns);

/* Forgets the open calls below `stack`, which a jump has left. */
void counters_unwind(struct counters *counters, uintptr_t stack);

/* For the drain: */

/* Sends each function's next call on every thread to the runtime. No thread is then still about to
 * undo that. */
void counters_revoke(void);
/* Does so, without that promise, for the next one of every `turns` threads. The countdowns of a
 * pause stay. Returns how many threads have any. */
uint32_t counters_revoke_in_turn(uint32_t turns);
