/* How much of a change in CPU time may be the machine's doing.
 *
 * The runs of one side are made together, so a slow spell of the machine hits them all, and a test
 * of the runs alone would take it for a change. The program's larger functions serve as witnesses:
 * what nearly all of them show per call is common to the side. Up to a limit, which is as large as
 * the machine proves unsteady, that is drift. Beyond it, the whole program has changed. */
#pragma once

#include "analysis/samples.h"

/* All are factors on CPU time, from before to after. */
struct drift {
    double common;    /* What at least three in four witnesses show. */
    double limit;     /* The most that is put down to the machine, either way. At least 1. */
    double removed;   /* `common` if that is within the limit, and otherwise 1. */
    double low, high; /* What the machine may have done to any one function. */
    double workload;  /* Not on time: how much more often the witnesses were called. */
};

/* Also sets the pace of each run. Rows below `count` must be functions. */
struct drift drift_estimate(struct samples *samples, uint32_t count,
                            const struct diff_options *options);
