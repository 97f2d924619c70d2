/* How much of a change may be the machine's doing.
 *
 * The runs of one side are made together, so a slow spell of the machine hits them all, and a test
 * of the runs alone would take it for a change. The program's larger functions serve as witnesses:
 * what nearly all of them show per call is common to the side. Up to a limit, which is as large as
 * the machine proves unsteady, that is drift. Beyond it, the whole program has changed.
 *
 * A busy machine also makes functions wait. Unlike a sleep, that comes and goes from run to run,
 * and it hits the functions that are on the CPU. */
#pragma once

#include "analysis/diff/samples.h"

/* Factors on CPU time, from before to after. */
struct drift {
    double common;    /* What at least three in four witnesses show. */
    double limit;     /* The most that is put down to the machine, either way. At least 1. */
    double removed;   /* `common` if that is within the limit, and otherwise 1. */
    double low, high; /* What the machine may have done to any one function. */
    double workload;  /* Not on time: how much more often the witnesses were called. */

    /* Not factors: */
    double preempted_ns[SIDES]; /* The witnesses' erratic waiting in one run. */
    double crowding[SIDES];     /* The same, for each nanosecond of their CPU time. */
};

#define DRIFT_NONE ((struct drift){1, 1, 1, 1, 1, 1, {0}, {0}})

/* How much waiting other programs may have caused, in `cpu_ns` of work. */
double drift_preemption_ns(const struct drift *drift, enum side side, double cpu_ns);

/* Also sets the pace of each run. Rows below `count` must be functions. */
struct drift drift_estimate(struct samples *samples, uint32_t count,
                            const struct diff_options *options);
