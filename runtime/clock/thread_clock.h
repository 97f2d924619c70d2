/* A thread's CPU time, without a system call for each event. */
#pragma once

#include "clock/clock.h"
#include "clock/coarse_clock.h"
#include "clock/stopwatch.h"

extern struct stopwatch recorded_wall;

/* What one thread knows of its CPU clock. */
struct thread_clock {
    uint32_t tid;
    struct stopwatch recorded_cpu;
    _Atomic int64_t known_wait_ns; /* Wall minus CPU time, as far as it is accounted for. */
    uint64_t paused_ns;            /* Likewise. */
    uint64_t read_until_ns, read_cost_ns;

    uint64_t blockings; /* The kernel's count, at the last wait that was found. */
    bool has_yielded;   /* Since the last visit. */

    /* In counts. A gap below `tolerated_gap` can wait for a reading until the deadline. */
    uint64_t short_gap, tolerated_gap, read_deadline;
    /* Where system calls are slow, as under strace, leaving the slow path makes a long gap. */
    struct moment armed;
    uint64_t leaving_gap;
    bool has_unread_gap;
    uint32_t eager_reads, reads_since_wait;

    /* In a sandbox. */
    uint64_t place; /* The last event before the reading. */
    uint64_t cpu_read_ns;
    struct coarse_clock coarse;

    /* Under --user-sys. */
    uint64_t user_ticks, all_ticks;
    uint64_t sampled_jiffy_ns, jiffy_noticed_ns;
};

/* What a thread did since its clocks were last read. */
struct reading {
    uint64_t until_ns;
    uint64_t wait_ns, paused_ns;
    uint64_t user_ticks, system_ticks;
    bool has_cpu;
    bool was_extended;
    enum dwell_wait_cause cause;
};

void thread_clock_start(struct thread_clock *clock, uint32_t tid);
/* Whether an event after this gap can do without a reading. Safe in signal handlers. */
bool thread_clock_can_defer_read(struct thread_clock *clock, uint64_t gap, uint64_t counter);
/* Reads the clocks for the time until `until_ns`, which has just passed. If the thread loses the
 * CPU meanwhile and `may_extend`, the reading goes on to a later time. */
struct reading thread_clock_read(struct thread_clock *clock, uint64_t until_ns, bool needs_cpu,
                                 bool may_extend);
/* For the thread itself, after a reading. It costs nothing unless there was a wait. */
void thread_clock_find_cause(struct thread_clock *clock, struct reading *reading);
/* When the program stopped running, if the counter then read `counter`. */
uint64_t thread_clock_arrival_ns(const struct thread_clock *clock, struct moment now,
                                 uint64_t counter);
/* How much of the tracer's own work since `since_ns` was spent off the CPU. */
uint64_t thread_clock_read_stall(struct thread_clock *clock, uint64_t since_ns, uint64_t now_ns);
/* Plans the next reading, and returns the gap that must take the slow path. */
uint64_t thread_clock_arm(struct thread_clock *clock, struct moment now);
/* Puts the next reading off, by time that was not the program's. */
void thread_clock_defer(struct thread_clock *clock, uint64_t counts);
/* The wait that no reading has found yet. For any thread; false if this one has ended. */
bool thread_clock_peek(const struct thread_clock *clock, uint64_t now_ns, uint64_t *wait_ns);
