/* A thread's part of the state of runtime/sampler. It outlasts the thread, so that the next one to
 * use the struct finds the stacks. */
#pragma once

#include "os/sampling.h"

struct sampling {
    /* Written by the thread. */
    bool was_started, has_timer;
    int timer;
    enum os_cpu_clock clock; /* The timer's, */
    uint32_t epoch;          /* and the modules' epoch when that was chosen. */
    char *stacks;
    uint64_t all_ns, user_ns; /* Its clocks of kernel ticks, at the last tick. */
    uint64_t ticks, switches, perf_signal_ns;
    bool is_busy; /* When its switches were last judged. */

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

static inline void sampling_delete_timer(struct sampling *sampling)
{
    if (sampling->has_timer)
        os_cpu_timer_delete(sampling->timer);
    sampling->has_timer = false;
}

/* For the drain, once the thread is gone. */
static inline void sampling_reset(struct sampling *sampling)
{
    sampling_delete_timer(sampling);
    sampling->was_started = sampling->is_sampled_blocked = false;
    sampling->ticks = 0;
    atomic_store_explicit(&sampling->busy_ns, 0, memory_order_relaxed);
}
