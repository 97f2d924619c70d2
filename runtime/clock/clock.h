/* Wall time from the processor's cycle counter, and the scale that converts its counts to time.
 * docs/time.md has the error bounds. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

extern bool clock_has_cycle_counter;
/* Set under a sandbox's kernel, such as gVisor. There the CPU clock moves in steps, a system call
 * can take tens of microseconds, and at first even reading the wall clock takes a system call. */
extern bool clock_is_sandboxed;
/* Whether CPU time is recorded, and the kernel tells how long threads wait on run queues. */
extern bool clock_has_run_delay;
/* The period at which the kernel charges user and system time. */
extern uint32_t clock_kernel_tick_ns;
/* Read it with clock_scale(). Any recent value is good enough, so it needs no ordering. */
extern _Atomic uint64_t clock_scale_word;

/* Where the kernel does not trust the cycle counter, counts are nanoseconds. */
static inline uint64_t clock_counter(void)
{
    return clock_has_cycle_counter ? arch_counter() : os_now_ns();
}

/* The same instant on the cycle counter and on CLOCK_MONOTONIC. */
struct moment {
    uint64_t counter, ns;
};

void clock_start(void);
/* Which clocks are in use, as bits of enum dwell_feature. */
uint32_t clock_features(void);
struct moment clock_now(void);
/* Measures the scale again, over the time that has passed. Only one thread at a time may call
 * it. */
void clock_refine(void);

/* Ticks of the trace per count, in fixed point, as in DWELL_NOTE_ANCHOR. */
static inline uint64_t clock_scale(void)
{
    return atomic_load_explicit(&clock_scale_word, memory_order_relaxed);
}

/* These two overflow for spans of more than some seconds. */
static inline uint64_t clock_counts_to_ns(uint64_t counts)
{
    return counts * clock_scale() * DWELL_TICK_NS >> DWELL_SCALE_BITS;
}

static inline uint64_t clock_ns_to_counts(uint64_t ns)
{
    return (ns << DWELL_SCALE_BITS) / (clock_scale() * DWELL_TICK_NS);
}
