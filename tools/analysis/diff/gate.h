/* Holds a comparison against a limit. It passes only what it has seen to be within the limit. */
#pragma once

#include "analysis/diff/diff.h"

/* From best to worst. */
enum gate_result { GATE_PASSED, GATE_UNDECIDED, GATE_FAILED };

/* What the gate says of one tested row. `limit` is a fraction. */
enum gate_result gate_check_row(const struct diff_row *row, double limit);

typedef struct gate {
    const struct diff *diff;
    const struct diff_tree *tree; /* May be NULL. */
    double limit;
    enum gate_result result;
    /* Of struct diff_row: those of the diff and of the tree, `replaced` and `whole`. */
    GPtrArray *failed, *undecided;
    bool has_too_few_runs;
} Gate;

/* Call it after every walk, since a walk can find a trace incomplete. */
struct gate *gate_create(const struct diff *diff, const struct diff_tree *tree, double limit);
void gate_destroy(struct gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_destroy)
