/* Why a gate did not pass, as lists of sentences that free their own. */
#pragma once

#include "analysis/diff/gate.h"

/* One for each row that failed. */
GPtrArray *gate_regressions(const struct gate *gate);
/* What it could not decide, and what would settle that. `paths` are those of the two traces. */
GPtrArray *gate_doubts(const struct gate *gate, char *const *paths);
