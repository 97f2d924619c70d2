/* The questions about a function that need its times with the hooks' cost left in. Those take up to
 * two more walks, so they are read only when the corrected times leave an answer open. */
#pragma once

#include "analysis/tune/plan.h"

/* Whether it waits for a good share of the time, and not only because it was preempted. */
bool tuning_row_blocks(struct tuning *tuning, const struct tune_row *row);
/* Whether a function that matters may look slow only because of its callees' hooks. */
bool tuning_row_is_borderline(struct tuning *tuning, const struct tune_row *row);
