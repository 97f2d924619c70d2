/* The check of `diff --fail-above`. It fails on a proven slowdown above the limit. If such a
 * slowdown is neither proven nor ruled out, the result is undecided, and not a pass. */
#pragma once

#include "analysis/diff/diff_tree.h"

/* From best to worst. */
enum gate_result { GATE_PASSED, GATE_UNDECIDED, GATE_FAILED };

/* What the gate says of one tested row. `limit` is a fraction. */
enum gate_result gate_check_row(const struct diff_row *row, double limit);

/* Whether the whole program measures slower, by as much as if the undersampled function were above
 * the limit. */
bool gate_suspects(const struct diff_row *whole, struct undersampled undersampled, double limit);

typedef struct gate {
    const struct diff *diff;
    const struct diff_tree *tree; /* May be NULL. */
    double limit;
    enum gate_result result;
    /* struct diff_row: rows of the diff or the tree, or the sums `replaced` and `whole`. */
    GPtrArray *failed, *undecided;
    bool has_too_few_runs;
    bool lacks_samples; /* It is undecided only by gate_suspects(). */
} Gate;

/* Call it after every walk, since a walk can find a trace incomplete. */
struct gate *gate_create(const struct diff *diff, const struct diff_tree *tree, double limit);
void gate_destroy(struct gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_destroy)
