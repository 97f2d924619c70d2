/* The data of the page that compares two traces. */
#include "analysis/diff/diff_tree.h"
#include "analysis/diff/row_sum.h"
#include "analysis/overview.h"
#include "output/diff_notes.h"
#include "output/page/document.h"
#include "output/page/function_table.h"
#include "output/page/page.h"

#include <math.h>

/* The function table of a comparison. Each row pairs a function of either trace. */
struct pairs {
    const struct diff *diff;
    json_object *table, *sums[SIDES];
    GHashTable *rows; /* From a function of either trace to its row plus 1. */
    guint count;
    bool has_doubtful_time;
};

static json_object *real_json(double real)
{
    return isfinite(real) ? json_object_new_double(real) : NULL;
}

static void put_real(json_object *table, const char *column, double cell)
{
    put_json(table, column, real_json(cell));
}

static char *describe_row(const struct diff *diff, const struct diff_row *row)
{
    if (row->verdict == VERDICT_SAME && !row->matters)
        return g_strdup("It is too small a part of the program to be tested.");
    if (row->doubt == DOUBT_NONE)
        return diff_is_finding(row) ? diff_describe_finding(diff, row, "It") : NULL;

    g_autofree char *change = diff_describe_change(diff, row, "It");
    return g_strconcat(change, ". ", diff_describe_doubt(row->doubt), NULL);
}

static void add_pair(struct pairs *pairs, const struct diff_row *row)
{
    enum side named = diff_named_side(row);
    g_autofree char *finding = describe_row(pairs->diff, row);

    put_identity(pairs->table, pairs->diff->sides[named].trace, row->sides[named].function);
    put_text(pairs->table, "verdict", diff_verdict_word(pairs->diff, row));
    put_text(pairs->table, "finding", finding);
    put_integer(pairs->table, "lacks_calls", !diff_has_exact_calls(row));
    put_integer(pairs->table, "is_counted", row->is_counted);
    put_integer(pairs->table, "is_doubtful", row->doubt == DOUBT_HOOKS);
    put_integer(pairs->table, "self_sampled", diff_shows_samples(row, 0));
    put_integer(pairs->table, "total_sampled", diff_shows_samples(row, METRIC_TOTAL));
    pairs->has_doubtful_time |= diff_has_doubtful_time(pairs->diff, row);
    pairs->count++;
    for (enum side side = 0; side < SIDES; side++) {
        const struct diff_side *figures = &row->sides[side];
        struct profile_sums sums = diff_side_all_sums(figures);

        put_real(pairs->table, side_names[side],
                 figures->function || row->may_be_missed ? figures->value : NAN);
        put_text(pairs->table, side == SIDE_BEFORE ? "before_mark" : "after_mark",
                 (char[]){diff_row_mark(pairs->diff, row, side), 0});
        put_sums(pairs->sums[side], &sums);
        put_integer(pairs->sums[side], "leaves_out",
                    diff_side_leaves_out(figures, pairs->diff->options.metric));
        if (figures->function)
            g_hash_table_insert(pairs->rows, (void *)figures->function,
                                GUINT_TO_POINTER(pairs->count));
    }
}

/* Whether the metric is a plain sum on a clock, so that the flame graph can switch clocks. */
static bool has_clocks(int metric)
{
    return !(metric & ~(METRIC_TOTAL | METRIC_CPU));
}

/* The size of each node's branch on one side. Without clocks, `wall_ns` has the time that the
 * metric is made of, or the number of calls. */
static struct duration *measure_branches(const struct diff_tree *tree, enum side side)
{
    struct duration *branches = g_new0(struct duration, tree->count);
    int metric = tree->diff->options.metric;

    for (uint32_t i = tree->count; i-- > 0;) {
        const struct diff_node *node = &tree->nodes[i];
        struct duration time = node->branch[side];

        if (has_clocks(metric)) {
            branches[i] = time;
        } else if (metric != METRIC_CALLS) {
            branches[i].wall_ns = metric_time(metric, time, time).wall_ns;
        } else {
            branches[i].wall_ns += (int64_t)node->row.sides[side].sums.calls;
            if (i > 0)
                duration_add(&branches[node->parent], branches[i]);
        }
    }
    return branches;
}

/* What turns a branch's size into the metric's unit. A path without calls has no time per call. */
static double divisor_of(const struct diff *diff, const struct diff_row *row, enum side side)
{
    int metric = diff->options.metric;

    if (metric_form(metric) == METRIC_SHARE)
        return metric_share_base(metric, &diff->sides[side].summary);
    return metric_form(metric) == METRIC_PER_CALL ? (double)row->sides[side].sums.calls : 1;
}

/* Returns the indices of the nodes to draw. The minimum width doubles until no more than
 * FLAME_FRAMES_MAX nodes reach it. */
static GArray *choose_nodes(const struct diff_tree *tree, struct duration *const branches[SIDES])
{
    GArray *chosen = g_array_new(false, false, sizeof(uint32_t));

    for (int64_t least = 0; chosen->len == 0 || chosen->len > FLAME_FRAMES_MAX;
         least = 2 * least + 1) {
        g_array_set_size(chosen, 0);
        for (uint32_t i = 0; i < tree->count && chosen->len <= FLAME_FRAMES_MAX;) {
            int64_t width = MAX(branches[SIDE_BEFORE][i].wall_ns, branches[SIDE_AFTER][i].wall_ns);
            bool is_drawn = i == 0 || (width >= least && tree->nodes[i].depth <= FLAME_DEPTH_MAX);

            if (is_drawn)
                g_array_append_val(chosen, i);
            i = is_drawn ? i + 1 : tree->nodes[i].end;
        }
    }
    return chosen;
}

static void add_flame(json_object *data, const struct pairs *pairs)
{
    g_autoptr(DiffTree) tree = diff_tree_create(pairs->diff);
    g_autofree struct duration *before = measure_branches(tree, SIDE_BEFORE);
    g_autofree struct duration *after = measure_branches(tree, SIDE_AFTER);
    g_autoptr(GArray) chosen = choose_nodes(tree, (struct duration *[]){before, after});
    json_object *table = json_add_object(data, "paths");

    for (guint k = 0; k < chosen->len; k++) {
        uint32_t i = g_array_index(chosen, uint32_t, k);
        const struct diff_row *row = &tree->nodes[i].row;
        void *found = g_hash_table_lookup(pairs->rows, row->sides[diff_named_side(row)].function);

        put_integer(table, "row", (int64_t)GPOINTER_TO_UINT(found) - 1);
        put_text(table, "name", found ? NULL : diff_row_name(pairs->diff, row));
        put_integer(table, "depth", tree->nodes[i].depth);
        put_integer(table, "is_sampled", diff_shows_samples(row, METRIC_TOTAL));
        put_integer(table, "before_wall_ns", before[i].wall_ns);
        put_integer(table, "before_wait_ns", before[i].wait_ns);
        put_integer(table, "after_wall_ns", after[i].wall_ns);
        put_integer(table, "after_wait_ns", after[i].wait_ns);
        put_real(table, "before_divisor", divisor_of(pairs->diff, row, SIDE_BEFORE));
        put_real(table, "after_divisor", divisor_of(pairs->diff, row, SIDE_AFTER));
    }
    json_add_integer(data, "omitted_paths", tree->count - chosen->len);
}

static const char *unit_of(int metric)
{
    if (metric == METRIC_CALLS)
        return "calls";
    return metric & METRIC_SHARE ? "share" : "ns";
}

static void add_whole(json_object *object, const struct diff *diff)
{
    const struct diff_row *whole = &diff->whole;
    int metric = row_sum_metric(diff->options.metric);
    g_autofree char *name = diff_describe_metric(metric);

    json_add_text(object, "metric", name);
    json_add_text(object, "unit", unit_of(metric));
    json_add_boolean(object, "is_per_call", metric_form(diff->options.metric) == METRIC_PER_CALL);
    json_add_boolean(object, "is_by_cpu", whole->is_by_cpu);
    json_add_text(object, "verdict", diff_verdict_word(diff, whole));
    for (enum side side = 0; side < SIDES; side++)
        json_object_object_add(object, side_names[side], real_json(whole->sides[side].value));
    json_object_object_add(object, "effect", real_json(whole->effect));
    json_object_object_add(object, "low", real_json(whole->low));
    json_object_object_add(object, "high", real_json(whole->high));
}

void page_write_diff(FILE *stream, const struct diff *diff, const struct query *query)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) notes = diff_notes(diff, NULL);
    g_autoptr(GPtrArray) warnings = diff_warnings(diff);
    json_object *data = json_object_new_object(), *sides[SIDES];
    struct pairs pairs = {.diff = diff, .table = json_add_object(data, "pairs"), .rows = rows};
    int metric = diff->options.metric;

    for (enum side side = 0; side < SIDES; side++) {
        sides[side] = json_add_object(data, side_names[side]);
        pairs.sums[side] = json_add_object(sides[side], "sums");
    }
    for (guint i = 0; i < MIN(diff->rows->len, PAGE_FUNCTIONS_MAX); i++)
        add_pair(&pairs, &g_array_index(diff->rows, struct diff_row, i));
    if (diff->whole.is_by_cpu)
        text_list_add(notes, "%s", DIFF_NOTE_BY_CPU);
    if (pairs.has_doubtful_time)
        text_list_add(notes, "%s", DIFF_NOTE_DOUBTFUL_TIME);
    add_flame(data, &pairs);
    for (enum side side = 0; side < SIDES; side++)
        json_object_object_add(sides[side], "facts",
                               document_facts(diff->sides[side].trace, &diff->sides[side].summary));
    json_add_integer(data, "omitted_functions", diff->rows->len - pairs.count);
    json_add_text(data, "metric", metric_name(metric));
    json_add_text(data, "unit", unit_of(metric));
    json_add_text(data, "clock", !has_clocks(metric) ? NULL : metric & METRIC_CPU ? "cpu" : "wall");
    add_whole(json_add_object(data, "whole"), diff);
    json_object_object_add(data, "notes", text_json_list(notes));
    json_object_object_add(data, "warnings", text_json_list(warnings));
    document_write(stream, data, query);
}
