/* Decides in which gaps a thread was off the CPU, and whether the program or the tracer is charged.
 *
 * A reading of the CPU clock tells only how long the thread has waited since the previous reading.
 * The wait goes to the longest gaps in between, which are the likeliest to hold it.
 *
 * A wait in which the thread blocked is all the program's. But a thread can be preempted in a hook
 * as well as in the program, and nothing shows which. So that wait is split in the ratio in which
 * the function's recent CPU time was split. Reading the CPU clock can itself make the kernel end a
 * used-up time slice. That says nothing about the function, so the tracer is then charged at least
 * its share of the recent steps of all functions. */
#pragma once

#include "common/format/encoder.h"

/* Places a wait of `ticks`, of which `wakeup_ticks` came after the thread was woken. */
void waits_place(struct dwell_encoder *encoder, uint64_t ticks, enum dwell_wait_cause cause,
                 uint64_t wakeup_ticks);
