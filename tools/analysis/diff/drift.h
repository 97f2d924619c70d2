/* How much of a change may be due to the machine.
 *
 * Where the runs of the two sides took turns, none: a slow spell hits neighbours alike. Where each
 * side was recorded in one batch, a slow spell may hit one side alone. The program's functions
 * cannot show that, since all of them may really have changed. The hooks can: they are the same
 * code on both sides, and each run measures their cost. */
#pragma once

#include "analysis/diff/samples.h"

/* Two neighbouring runs, by their places in the samples. */
struct turn {
    guint runs[SIDES];
};

struct drift {
    GArray *turns; /* struct turn. Empty if the sides were recorded in batches. */
    double hooks;  /* The change in the cost of a hook, as a fraction. 0 if it is within noise. */
    double low, high; /* The changes in CPU time that may be the machine's. 0 lies between them. */
    bool is_given;    /* By the user. */
    bool was_busy;    /* Threads often had to wait for a core. */
    double runnable_ns; /* The most that they did in a run before. */
};

/* `max_drift` is a fraction, or NAN to go by the hooks. */
void drift_init(struct drift *drift, const struct samples *samples, double max_drift);
void drift_clear(struct drift *drift);

static inline bool drift_took_turns(const struct drift *drift)
{
    return drift->turns->len > 0;
}
