/* Why `dwell diff --fail-above` did not pass, as lists of sentences that the caller frees. */
#pragma once

#include "analysis/diff/gate.h"

/* A sentence for each row that failed. */
GPtrArray *gate_regressions(const struct gate *gate);
/* What the gate could not decide, with advice on how to decide it. `paths` are the paths of the two
 * traces. */
GPtrArray *gate_doubts(const struct gate *gate, char *const *paths);
