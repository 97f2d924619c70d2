#include "analysis/diff/gate.h"

#include <math.h>

enum gate_result gate_check_row(const struct diff_row *row, double limit)
{
    if (row->effect > limit && row->verdict == VERDICT_SLOWER)
        return GATE_FAILED;
    /* This change passed the test for noise, so it counts even in a small row. */
    if (row->effect > limit && (row->doubt == DOUBT_HOOKS || row->doubt == DOUBT_DRIFT))
        return GATE_UNDECIDED;
    /* An estimate is noisy, and the same time is tested as measured in the rows of the callers.
     */
    if (row->is_counted || row->doubt == DOUBT_SPARE)
        return GATE_PASSED;

    double effect = row->verdict == VERDICT_UNTESTED
                        ? diff_change(row) / row->sides[SIDE_BEFORE].value
                        : row->cautious_effect;
    return row->share >= LARGE_SHARE && effect > limit ? GATE_UNDECIDED : GATE_PASSED;
}

bool gate_suspects(const struct diff_row *whole, struct undersampled undersampled, double limit)
{
    return undersampled.name && whole->low > 0 &&
           whole->cautious_effect > limit * undersampled.share;
}

static void add_result(struct gate *gate, const struct diff_row *row, enum gate_result result)
{
    if (result == GATE_FAILED)
        g_ptr_array_add(gate->failed, (void *)row);
    else if (result == GATE_UNDECIDED && !gate->has_too_few_runs)
        g_ptr_array_add(gate->undecided, (void *)row);
    gate->result = MAX(gate->result, result);
}

/* New functions have no earlier time, so they are compared with the code that they replaced. If
 * that was less than LARGE_SHARE of the program, the change is taken as a fraction of LARGE_SHARE
 * instead. A function that replaced nothing thus counts by its size. */
static void check_new_functions(struct gate *gate)
{
    const struct diff *diff = gate->diff;
    struct diff_row row = diff->replaced;
    double before = row.sides[SIDE_BEFORE].value;
    double base = fmax(before, LARGE_SHARE * diff->whole.sides[SIDE_BEFORE].value);

    if (!diff_largest_new_row(diff) || !row.matters)
        return;
    if (isfinite(row.cautious_effect)) {
        row.effect *= before / base;
        row.cautious_effect *= before / base;
    } else {
        row.effect = row.cautious_effect = diff_change(&row) / base;
    }
    row.share = fmax(row.share, LARGE_SHARE);
    add_result(gate, &diff->replaced, gate_check_row(&row, gate->limit));
}

/* With a tree, functions are checked as well as paths, because a function's time may be spread over
 * paths that are each too small to test. A function is listed only if its result is worse than that
 * of all its paths. */
static void check_rows(struct gate *gate)
{
    g_autoptr(GHashTable) worst_paths = g_hash_table_new(NULL, NULL);

    for (uint32_t i = 1; gate->tree && i < gate->tree->count; i++) {
        const struct diff_row *row = &gate->tree->nodes[i].row;
        void *function = (void *)row->sides[SIDE_AFTER].function;
        enum gate_result result = gate_check_row(row, gate->limit);

        add_result(gate, row, result);
        if (result > GPOINTER_TO_UINT(g_hash_table_lookup(worst_paths, function)))
            g_hash_table_insert(worst_paths, function, GUINT_TO_POINTER(result));
    }
    for (guint i = 0; i < gate->diff->rows->len; i++) {
        const struct diff_row *row = &g_array_index(gate->diff->rows, struct diff_row, i);
        enum gate_result result = gate_check_row(row, gate->limit);

        if (result >
            GPOINTER_TO_UINT(g_hash_table_lookup(worst_paths, row->sides[SIDE_AFTER].function)))
            add_result(gate, row, result);
    }
}

struct gate *gate_create(const struct diff *diff, const struct diff_tree *tree, double limit)
{
    struct gate *gate = g_new(struct gate, 1);

    *gate = (struct gate){.diff = diff,
                          .tree = tree,
                          .limit = limit,
                          .failed = g_ptr_array_new(),
                          .undecided = g_ptr_array_new(),
                          .has_too_few_runs = !diff->is_tested || (tree && !tree->is_tested)};
    if (gate->has_too_few_runs || diff->rows->len == 0 ||
        !trace_is_complete(diff->sides[SIDE_BEFORE].trace) ||
        !trace_is_complete(diff->sides[SIDE_AFTER].trace))
        gate->result = GATE_UNDECIDED;
    check_rows(gate);
    check_new_functions(gate);
    add_result(gate, &diff->whole, gate_check_row(&diff->whole, limit));
    gate->lacks_samples =
        gate->result == GATE_PASSED && gate_suspects(&diff->whole, diff->undersampled, limit);
    if (gate->lacks_samples)
        gate->result = GATE_UNDECIDED;
    return gate;
}

void gate_destroy(struct gate *gate)
{
    g_ptr_array_unref(gate->failed);
    g_ptr_array_unref(gate->undecided);
    g_free(gate);
}
