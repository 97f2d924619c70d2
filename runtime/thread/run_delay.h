/* How much of a blocking wait was spent on the run queue, after the thread was woken.
 *
 * The kernel sums each thread's run delay, but shows it only in /proc, where a thread of the
 * program must not open a file. So a thread notes such a wait as DWELL_WAIT_UNSETTLED, lists the
 * note here and asks the drain. The drain settles the wait: it reads the sum, and writes the wait's
 * share into the note (drain/run_delays.c). It does so before it encodes a chunk, so a listed note
 * is never in a chunk that has been freed. */
#pragma once

#include "clock/thread_clock.h"

/* The two slots of a listed wait. The encoder skips the first. */
struct listed_wait {
    struct dwell_slot link; /* `value` is the wait listed before, and `when` counts switches. */
    struct dwell_slot note; /* A DWELL_NOTE_WAITED. */
};

struct run_delay {
    /* Held only to copy `news`. The thread's own lock will not do, since a thread holds that while
     * it waits for the drain. */
    struct os_lock lock;
    struct run_delay_news {
        struct listed_wait *last; /* NULL if all are settled. */
        uint64_t listed_ns;       /* The sum of all waits ever listed. */
        struct switch_totals totals;
    } news;
    /* Sequentially consistent with `run_delay_request`: either the drain's pass sees the news, or
     * the thread sees that it has to ask again. */
    _Atomic bool has_news;
    _Atomic uint32_t is_awaited; /* A futex, for a thread that is about to end. */

    /* Written by the drain thread that holds `settling`. */
    struct os_lock settling;
    struct switch_totals settled_totals;
    uint64_t settled_delay_ns;
    _Atomic uint64_t settled_listed_ns; /* A hint, which needs no ordering. */
};

enum run_delay_request { RUN_DELAY_ASKED = 1 << 0, RUN_DELAY_AWAITED = 1 << 1 };
/* Bits of that enum. Whoever sets one wakes the drain, and the drain clears them. */
extern _Atomic uint32_t run_delay_request;

/* For whoever holds the thread's lock: */

/* Tells the drain of the clock's switches, and of `wait` unless it is NULL. `switches` is how often
 * the thread left its core in that wait. */
void run_delay_tell(struct run_delay *delay, const struct thread_clock *clock,
                    struct listed_wait *wait, uint64_t switches);

/* For the thread itself: */

void run_delay_start(struct run_delay *delay, const struct thread_clock *clock);
/* Asks the drain to settle soon. It makes a system call only if nobody has asked already. */
void run_delay_ask(void);
/* On the thread's last slow path. The kernel forgets a thread when it ends, so this gives the drain
 * a moment to settle long waits. */
void run_delay_finish(struct run_delay *delay);
