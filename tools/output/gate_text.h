/* Why `dwell diff --fail-above` did not pass, as lists of sentences that the caller frees. */
#pragma once

#include "analysis/diff/gate.h"
#include "output/table.h"

/* A sentence for each row that failed. */
GPtrArray *gate_regressions(const struct gate *gate);
/* What the gate could not decide, with advice on how to decide it. `paths` are the paths of the two
 * traces. */
GPtrArray *gate_doubts(const struct gate *gate, char *const *paths);

/* The sentences of gate_regressions() and gate_doubts(). Both are empty if the gate passed. */
struct gate_reasons {
    GPtrArray *regressions, *doubts;
};

/* Puts the reasons into the result of `dwell diff`. */
void gate_note_reasons(struct table *table, enum table_format format, struct gate_reasons reasons,
                       double limit_percent);
