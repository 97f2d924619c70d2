/* Puts the reasons why a gate did not pass into the result of `dwell diff`. */
#pragma once

#include "output/table.h"

/* The sentences of gate_regressions() and gate_doubts(). Both are empty if the gate passed. */
struct gate_reasons {
    GPtrArray *regressions, *doubts;
};

void gate_note_reasons(struct table *table, enum table_format format, struct gate_reasons reasons,
                       double limit_percent);
