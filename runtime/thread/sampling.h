/* A thread's part of the state of runtime/sampler. It outlasts the thread, so that the next one to
 * use the struct finds the stack, and deletes the timers. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct sampling {
    /* Written by the thread. */
    bool was_started, has_timer;
    int timer;
    char *stacks;
    uint64_t all_ns, user_ns; /* Its clocks of kernel ticks, at the last tick. */
    uint64_t ticks, switches;

    /* These are hints, and need no ordering. The thread writes the first and the drain the second.
     */
    _Atomic uint64_t busy_ns;        /* When it last ran for long without leaving its core, or 0. */
    _Atomic uint32_t perf_period_ns; /* 0 while it has no perf timer. */

    /* Written by the drain. */
    int perf_fd;
    uint32_t perf_drain, perf_serial; /* The tid of the drain that has it open, and for whom. */
    uint64_t polled_cpu_ns, ran_ns;   /* Its CPU clock, and a time before that last moved. */
    bool was_examined, is_sampled_blocked; /* In its present wait. */
};
