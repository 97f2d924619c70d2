/* Estimates drift: how much of a change may come from the machine's speed and not from the program.
 *
 * If the runs of the two sides took turns, there is none, because a slow period hits neighbouring
 * runs alike. If each side was recorded in one batch, a slow period may hit one side alone. The
 * program's functions cannot reveal that, since all of them may really have changed. So the hooks
 * serve as the reference function: they are the same code on both sides, and each run measures
 * their cost. */
#pragma once

#include "analysis/diff/run_table.h"

/* A run of each side, one made right after the other. They are indices into the table. */
struct turn {
    guint runs[SIDES];
};

struct drift {
    GArray *turns; /* struct turn. Empty if the sides were recorded in batches. */
    double hooks;  /* The change in the cost of a hook, as a fraction. 0 if it is within noise. */
    double low, high;   /* The range of changes in CPU time that may be drift. It includes 0. */
    bool is_given;      /* The user gave the range, with --max-drift. */
    bool was_busy;      /* Threads often had to wait for a core. */
    double runnable_ns; /* The longest waiting for a core in any run of the side before. */
};

/* `max_drift` is a fraction, or NAN to estimate the drift from the cost of the hooks. */
void drift_init(struct drift *drift, const struct run_table *table, double max_drift);
void drift_clear(struct drift *drift);

static inline bool drift_took_turns(const struct drift *drift)
{
    return drift->turns->len > 0;
}
