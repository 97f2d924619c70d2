#include "output/export/flame.h"

#include "analysis/diff/diff_tree.h"
#include "analysis/paths/call_tree_shape.h"
#include "output/export/labels.h"
#include "output/notices.h"

enum { LABEL_CHUNK_BYTES = 1 << 16 };

static struct flame *new_flame(uint32_t count)
{
    struct flame *flame = g_new(struct flame, 1);

    *flame = (struct flame){g_new0(struct flame_node, count), count,
                            g_string_chunk_new(LABEL_CHUNK_BYTES)};
    flame->nodes[0] = (struct flame_node){.label = "(all)", .end = count};
    return flame;
}

void flame_destroy(struct flame *flame)
{
    g_string_chunk_free(flame->labels);
    g_free(flame->nodes);
    g_free(flame);
}

static struct flame *add_up(struct flame *flame)
{
    for (uint32_t i = flame->count - 1; i > 0; i--) {
        struct flame_node *node = &flame->nodes[i];

        for (enum side side = 0; side < SIDES; side++) {
            node->total[side] += node->self[side];
            flame->nodes[node->parent].total[side] += node->total[side];
        }
    }
    return flame;
}

/* The index of each node that is no descendant of a node with too small a total. */
static GArray *list_shown(const struct call_tree *tree, const int64_t *totals, double min_share)
{
    GArray *shown = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 0; i < tree->count;) {
        g_array_append_val(shown, i);
        i = (double)totals[i] >= min_share * (double)totals[0] ? i + 1
                                                               : call_tree_node(tree, i).end;
    }
    return shown;
}

static const char *mark_of(struct flame *flame, enum weight weight, const struct profile_sums *sums,
                           bool is_self)
{
    return g_string_chunk_insert_const(flame->labels, weight_mark(weight, sums, is_self).text);
}

/* A frame's total is that of its branch, but has the sampling error of the node's own total. */
static void mark_frames(struct flame *flame, struct call_tree *tree, const uint32_t *shown,
                        enum weight weight)
{
    g_autofree struct duration *totals = g_new(struct duration, flame->count);

    for (uint32_t i = 1; i < flame->count; i++) {
        struct call_node node = call_tree_node(tree, shown[i]);

        totals[i] = call_tree_sums(tree, &node).total;
    }
    call_tree_sum_branches(tree, false);
    for (uint32_t i = 1; i < flame->count; i++) {
        struct call_node node = call_tree_node(tree, shown[i]);
        struct profile_sums sums = call_tree_sums(tree, &node);

        duration_copy_variance(&sums.total, totals[i]);
        flame->nodes[i].self_mark = mark_of(flame, weight, &sums, true);
        flame->nodes[i].total_mark = mark_of(flame, weight, &sums, false);
    }
}

struct flame *flame_from_tree(struct export_job *job, double min_share)
{
    g_autoptr(CallTree) tree = export_call_tree(job);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);
    g_autofree int64_t *totals = export_sum_weights(tree, job->weight);
    g_autoptr(GArray) list = list_shown(tree, totals, min_share);
    const uint32_t *shown = (const void *)list->data;
    struct flame *flame = new_flame(list->len);

    flame->nodes->total[SIDE_AFTER] = totals[0];
    for (uint32_t i = 1; i < flame->count; i++) {
        struct call_node from = call_tree_node(tree, shown[i]);
        uint32_t parent = i - 1;

        for (; shown[parent] != from.parent; parent = flame->nodes[parent].parent)
            flame->nodes[parent].end = i;
        flame->nodes[i] = (struct flame_node){
            .function = trace_function(tree->trace, from.function),
            .label = g_string_chunk_insert_const(flame->labels, labels[from.function]),
            .parent = parent,
            .end = flame->count,
            .depth = from.depth,
            .self[SIDE_AFTER] = weight_value(job->weight, from.self, from.calls),
            .total[SIDE_AFTER] = totals[shown[i]],
        };
    }
    mark_frames(flame, tree, shown, job->weight);
    return flame;
}

struct flame *flame_from_diff(struct export_job *job)
{
    struct diff_options options = DIFF_OPTIONS_DEFAULT;

    if (job->weight == WEIGHT_CPU)
        options.metric = METRIC_CPU;
    else if (job->weight == WEIGHT_CALLS)
        options.metric = METRIC_CALLS;

    g_autoptr(Diff) diff = diff_create(job->before, job->trace, job->query, &options);
    g_autoptr(DiffTree) tree = diff_tree_create(diff);
    struct flame *flame = new_flame(tree->count);

    for (uint32_t i = 1; i < tree->count; i++) {
        const struct diff_node *from = &tree->nodes[i];
        enum side named = diff_named_side(&from->row);
        const struct function *function = from->row.sides[named].function;
        g_autofree char *label = label_create(diff->sides[named].trace, function);
        struct flame_node *node = &flame->nodes[i];

        *node = (struct flame_node){
            .function = function,
            .label = g_string_chunk_insert_const(flame->labels, label),
            .parent = from->parent,
            .end = from->end,
            .depth = from->depth,
            .verdict = job->weight == WEIGHT_WAIT ? VERDICT_UNTESTED : from->row.verdict,
        };
        for (enum side side = 0; side < SIDES; side++) {
            struct profile_sums sums = diff_side_all_sums(&from->row.sides[side]);

            node->self[side] = weight_value(job->weight, sums.self, sums.calls);
        }
    }
    export_add_notices(job, walk_summarise(job->trace, job->query));
    if (tree->count == 1)
        job->is_empty = true;
    else if (diff->sides[SIDE_BEFORE].runs->len == 0 || diff->sides[SIDE_AFTER].runs->len == 0)
        text_list_add(job->notes, "one of the two traces holds no calls to compare");
    return add_up(flame);
}
