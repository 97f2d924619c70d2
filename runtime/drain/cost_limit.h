/* Keeps work that the drain repeats within a hundredth of a core. */
#pragma once

#include "os/os.h"

/* Returns when the work may next be done, now that it has taken `cost_ns` of CPU time. `due_ns` is
 * the previous result, or 0. After a rest, `burst_ns` of such time can be spent at once. */
static inline uint64_t cost_limit_charge(uint64_t due_ns, uint64_t now_ns, uint64_t cost_ns,
                                         uint64_t burst_ns)
{
    enum { COST_DIVISOR = 100 };
    uint64_t saved_ns = MIN(burst_ns * COST_DIVISOR, now_ns);

    return MAX(due_ns, now_ns - saved_ns) + cost_ns * COST_DIVISOR;
}
