/* A thread's CPU time, without a system call for each event.
 *
 * Events carry only wall time. A reading of the CPU clock shows how far that clock has fallen
 * behind the wall clock, which is the time that the thread has waited. A gap is the time between
 * two events of a thread, and its length decides when a reading is taken:
 *
 *   below short_gap       Too short to hide a wait. The hook stays on the fast path.
 *   below tolerated_gap   The reading is put off: thread_clock_can_defer_read() notes the gap, and
 *                         the event is recorded without a system call.
 *   any longer            The event takes the slow path, which calls thread_clock_read().
 *
 * Each pass through the slow path ends with thread_clock_arm(), which sets these limits and a
 * deadline. A reading that was put off is taken at the first gap after the deadline that is not
 * short, or whenever the thread next takes the slow path. Under --user-sys, a kernel tick ends the
 * deferral too. Under --clock exact, every event takes the slow path.
 *
 * The thread is in one of two states, which adjust_eagerness() changes after each of its own
 * readings:
 *
 *   lazy    As above. The thread turns eager when two readings within SUSPECT_READS find a wait
 *           that was hidden in gaps that were not long.
 *   eager   tolerated_gap is 0, so no reading is put off. The thread turns lazy after EAGER_READS
 *           readings in a row without a hidden wait. It is never eager in a sandbox.
 *
 * The thread takes its own readings. The drain takes them for a blocked thread, under that thread's
 * lock. */
#pragma once

#include "clock/clock.h"
#include "clock/coarse_clock.h"
#include "clock/stopwatch.h"

extern struct stopwatch recorded_wall;

/* What a thread knows of its own run delay, as sums over its life. */
struct switch_totals {
    uint64_t switches;
    uint64_t runnable_ns;       /* The waits in which it left its core but did not block. */
    uint64_t untraced_switches; /* Before its first event, or where the runtime blocked. */
};

/* What is known about one thread's CPU clock. */
struct thread_clock {
    uint32_t tid;
    struct stopwatch recorded_cpu;
    _Atomic int64_t known_wait_ns; /* Wall minus CPU time that is already accounted for. */
    uint64_t paused_ns;            /* Paused time that is already accounted for. */
    uint64_t read_until_ns, read_cost_ns;

    struct os_switches switches; /* As of the last wait found. */
    struct switch_totals totals; /* The same. */
    bool has_yielded;            /* Since the last slow path. */

    /* The limits described above, in counts. */
    uint64_t short_gap, tolerated_gap, read_deadline;
    /* The end of the last slow path. Where system calls are slow, as under strace, just leaving the
     * slow path makes a long gap. So a first gap below `leaving_gap` causes no reading. */
    struct moment armed;
    uint64_t leaving_gap;
    _Atomic bool has_unread_gap; /* Set without the lock. It is a hint, and needs no ordering. */
    uint32_t eager_reads, reads_since_wait;

    /* For coarse_clock.h, in a sandbox. */
    uint64_t place; /* The last event before the reading. */
    uint64_t cpu_read_ns;
    struct coarse_clock coarse;

    /* Under --user-sys: the ticks counted so far, the coarse wall clock when they were last
     * counted, and when that clock was first seen to have moved on. */
    uint64_t user_ticks, all_ticks;
    uint64_t sampled_jiffy_ns, jiffy_noticed_ns;
};

/* What a thread did since its clocks were last read. */
struct reading {
    uint64_t until_ns;
    uint64_t wait_ns, paused_ns;
    uint64_t user_ticks, system_ticks;
    bool has_cpu;
    bool was_extended, covers_unread_gap;
    enum dwell_wait_cause cause;
    /* These two are known only in the thread's own readings. */
    bool is_runnable; /* All of the wait was for a core. */
    uint64_t switches;
};

/* Only for the thread itself. */
void thread_clock_start(struct thread_clock *clock, uint32_t tid);
/* Whether an event after a gap that is not short can skip the slow path. Safe in signal
 * handlers. */
bool thread_clock_can_defer_read(struct thread_clock *clock, uint64_t gap, uint64_t counter);
/* Reads the clocks for the time up to `until_ns`, which has just passed. If the thread loses the
 * CPU during the reading and `may_extend` is set, the reading covers that time too. */
struct reading thread_clock_read(struct thread_clock *clock, uint64_t until_ns, bool needs_cpu,
                                 bool may_extend);
/* Finds out whether the thread blocked in the reading's wait, and whether it was hidden. Only for
 * the thread itself. It makes a system call only if there was a wait. */
void thread_clock_find_cause(struct thread_clock *clock, struct reading *reading);
/* The wall time at which the thread left the program's code for the slow path. `counter` is what
 * the hook read then, or 0 if that is not known. */
uint64_t thread_clock_arrival_ns(const struct thread_clock *clock, struct moment now,
                                 uint64_t counter);
/* How much of the tracer's own work since `since_ns` was spent off the CPU. Only `wait_ns` and
 * `is_runnable` are set. */
struct reading thread_clock_read_stall(struct thread_clock *clock, uint64_t since_ns,
                                       uint64_t now_ns);
/* Sets the limits for the next reading. Returns the shortest gap that must leave the fast path. */
uint64_t thread_clock_arm(struct thread_clock *clock, struct moment now);
/* Moves the deadline back by time that the runtime used, not the program. */
void thread_clock_defer(struct thread_clock *clock, uint64_t counts);
/* Gives the wait that no reading has found yet, and changes nothing. Any thread may call it.
 * Returns false if the clock's thread has ended. */
bool thread_clock_peek(const struct thread_clock *clock, uint64_t now_ns, uint64_t *wait_ns);
