#include "output/export/flame.h"

#include "analysis/diff/diff_tree.h"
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

struct flame *flame_from_tree(const struct call_tree *tree, enum weight weight, char **labels)
{
    struct flame *flame = new_flame(tree->count);

    for (uint32_t i = 1; i < tree->count; i++) {
        const struct call_node *from = &tree->nodes[i];
        struct profile_sums sums = call_tree_sums(tree, from);
        struct duration branch = from->branch;

        duration_copy_variance(&branch, sums.total);
        sums.total = branch;
        flame->nodes[i] = (struct flame_node){
            .function = trace_function(tree->trace, from->function),
            .label = g_string_chunk_insert_const(flame->labels, labels[from->function]),
            .parent = from->parent,
            .end = from->end,
            .depth = from->depth,
            .self[SIDE_AFTER] = weight_value(weight, from->self, from->calls),
            .self_mark =
                g_string_chunk_insert_const(flame->labels, weight_mark(weight, &sums, true).text),
            .total_mark =
                g_string_chunk_insert_const(flame->labels, weight_mark(weight, &sums, false).text),
        };
    }
    return add_up(flame);
}

static struct flame *flame_from_diff(struct export_job *job)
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

struct flame *flame_create(struct export_job *job)
{
    if (job->before)
        return flame_from_diff(job);

    g_autoptr(CallTree) tree = export_call_tree(job);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);

    return flame_from_tree(tree, job->weight, labels);
}
