#include "analysis/diff/diff_tree.h"

#include "analysis/diff/idle.h"
#include "analysis/paths/call_tree.h"
#include "analysis/paths/preorder.h"
#include "common/base/compare.h"

#include <math.h>

/* A node's identity. Nodes are large, so they are allocated only after the call trees of all runs
 * have been read and freed. */
struct path {
    uint32_t parent, pair;
    uint32_t functions[SIDES]; /* 0 where it is absent. */
};

/* Paths and nodes are in the order of creation, so each comes after its parent. */
struct builder {
    const struct diff *diff;
    GArray *paths;
    struct pair_map links; /* From a path and a pair number to the child. */
    struct run_table table;
    struct diff_node *nodes;
    uint32_t *numbers;       /* The row of the table by which each node is tested. */
    double *largest_changes; /* In each node's branch. */
};

static uint32_t find_child(struct builder *builder, uint32_t parent, uint32_t pair)
{
    uint64_t *link = pair_map_at(&builder->links, parent, pair);

    if (*link == 0) {
        struct path child = {.parent = parent, .pair = pair};

        *link = g_array_append_val(builder->paths, child)->len - 1;
    }
    return (uint32_t)*link;
}

static void add_run(struct builder *builder, enum side side, guint index)
{
    const struct diff_trace *own = &builder->diff->sides[side];
    g_autoptr(CallTree) tree =
        call_tree_create(own->trace, own->runs->pdata[index], &own->query, RECURSION_FOLDED);
    struct run_figures *run = run_table_add_run(&builder->table, side, tree->summary);
    g_autofree uint32_t *path_numbers = g_new0(uint32_t, tree->count);

    run_figures_add(run, 0, (struct figures){.total = call_tree_node(tree, 0).total});
    for (uint32_t i = 1; i < tree->count; i++) {
        struct call_node node = call_tree_node(tree, i);

        path_numbers[i] = find_child(builder, path_numbers[node.parent],
                                     pairing_find(builder->diff->pairing, side, node.function));
        g_array_index(builder->paths, struct path, path_numbers[i]).functions[side] = node.function;
        run_figures_add(run, path_numbers[i],
                        (struct figures){node.calls, node.self, node.total,
                                         MIN(node.idle_ns, node.self.wait_ns), node.idle_ns,
                                         node.seen, node.has_inexact_calls});
    }
}

static struct diff_node *make_nodes(const struct diff *diff, const GArray *paths)
{
    struct diff_node *nodes = g_new0(struct diff_node, paths->len);

    for (uint32_t i = 1; i < paths->len; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);

        nodes[i].parent = path->parent;
        nodes[i].depth = nodes[path->parent].depth + 1;
        for (enum side side = 0; side < SIDES; side++) {
            if (path->functions[side] != FUNCTION_ROOT)
                nodes[i].row.sides[side].function =
                    trace_function(diff->sides[side].trace, path->functions[side]);
        }
    }
    return nodes;
}

/* Samples also say which counted functions lie on a path, so any path may be missed, unless it ends
 * in a function that only one side calls. */
static void find_sampled_paths(const struct builder *builder)
{
    const struct path *paths = (const struct path *)builder->paths->data;
    g_autofree bool(*is_seen)[SIDES] = g_malloc0_n(builder->diff->pairing->count, sizeof *is_seen);

    for (uint32_t i = 1; i < builder->paths->len; i++) {
        for (enum side side = 0; side < SIDES; side++)
            is_seen[paths[i].pair][side] |= paths[i].functions[side] != FUNCTION_ROOT;
    }
    for (uint32_t i = 1; i < builder->paths->len; i++) {
        struct diff_row *row = &builder->nodes[i].row;
        const bool *sides = is_seen[paths[i].pair];

        row->may_be_missed = diff_lacks_calls(row) || (sides[SIDE_BEFORE] && sides[SIDE_AFTER]);
    }
}

/* Fills in each node's row, from the leaves up. */
static void summarise_nodes(struct builder *builder)
{
    double *largest = builder->largest_changes = g_new0(double, builder->paths->len);
    struct idle_rule idle = idle_rule_make(&builder->table, builder->paths->len,
                                           builder->diff->query, &builder->diff->options);

    builder->numbers = g_new0(uint32_t, builder->paths->len);
    for (uint32_t i = builder->paths->len; i-- > 0;) {
        struct diff_node *node = &builder->nodes[i], *parent = &builder->nodes[node->parent];

        run_table_summarise(&builder->table, i, builder->diff->options.metric, node->row.sides);
        if (i == 0)
            break;
        builder->numbers[i] = idle_leave_out(&idle, &node->row, i);
        largest[i] = fmax(largest[i], fabs(diff_change(&node->row)));
        largest[node->parent] = fmax(largest[node->parent], largest[i]);
        for (enum side side = 0; side < SIDES; side++)
            parent->row.sides[side].sums.calls_made += node->row.sides[side].sums.calls;
    }
}

static void judge(struct builder *builder, struct diff_tree *tree)
{
    const struct diff *diff = builder->diff;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));

    verdict_presume(&builder->nodes[0].row);
    for (uint32_t i = 1; i < tree->count; i++)
        tester_nominate(&diff->tester, candidates, &builder->nodes[i].row, builder->numbers[i],
                        diff->options.metric);
    tree->is_tested = tester_run(&diff->tester, &builder->table, candidates, &tree->runs_needed);
    for (uint32_t i = 1; tree->is_tested && i < tree->count; i++) {
        verdict_close(&builder->nodes[i].row);
        sampled_row_settle(&builder->nodes[i].row, &diff->whole, diff->sides, diff->options.metric);
    }
}

/* The median of a row's self time, raised as far as it takes to hold each part of `children`. */
static struct duration median_around(const struct run_table *table, enum side side, uint32_t row,
                                     struct duration children)
{
    int64_t wall_ns = llround(run_table_median(table, side, row, 0));
    int64_t cpu_ns = llround(run_table_median(table, side, row, METRIC_CPU));
    int64_t runnable_ns = llround(run_table_median(table, side, row, METRIC_RUNNABLE));

    cpu_ns = MAX(cpu_ns, duration_cpu_ns(children));
    runnable_ns = CLAMP(wall_ns - cpu_ns - duration_blocked_ns(children), 0, runnable_ns);
    runnable_ns = MAX(runnable_ns, duration_runnable_ns(children));
    wall_ns = MAX(wall_ns, cpu_ns + runnable_ns + duration_blocked_ns(children));
    return (struct duration){
        .wall_ns = wall_ns, .wait_ns = wall_ns - cpu_ns, .runnable_ns = runnable_ns};
}

/* A branch is summed within each run, since a sum of medians would lack every path that has samples
 * in fewer than half of the runs. It changes the table's self times, so it comes last. */
static void sum_branches(struct builder *builder, enum side side)
{
    struct run_table *table = &builder->table;

    for (uint32_t i = builder->paths->len; i-- > 0;) {
        struct diff_node *node = &builder->nodes[i];

        node->branch[side] = median_around(table, side, i, node->branch[side]);
        if (i == 0)
            break;
        duration_add(&builder->nodes[node->parent].branch[side], node->branch[side]);
        for (guint j = 0; j < table->runs[side]->len; j++) {
            struct run_figures *run = run_table_run(table, side, j);

            run_figures_add(run, node->parent,
                            (struct figures){.self = run_figures_get(run, i).self});
        }
    }
}

static int compare_siblings(const void *first, const void *second, void *context)
{
    const struct builder *builder = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = COMPARE(builder->largest_changes[b], builder->largest_changes[a]);

    return order ? order
                 : diff_compare_rows(&builder->nodes[a].row, &builder->nodes[b].row,
                                     (void *)builder->diff);
}

struct diff_tree *diff_tree_create(const struct diff *diff)
{
    struct diff_tree *tree = g_new0(struct diff_tree, 1);
    g_autoptr(GArray) paths = g_array_new(FALSE, TRUE, sizeof(struct path));
    struct builder builder = {.diff = diff, .paths = g_array_set_size(paths, 1)};

    pair_map_init(&builder.links);
    run_table_init(&builder.table);
    for (enum side side = 0; side < SIDES; side++) {
        for (guint i = 0; i < diff->sides[side].runs->len; i++)
            add_run(&builder, side, i);
    }
    pair_map_deinit(&builder.links);

    tree->diff = diff;
    tree->count = paths->len;
    tree->nodes = builder.nodes = make_nodes(diff, paths);
    summarise_nodes(&builder);
    if (diff->is_divided)
        find_sampled_paths(&builder);
    judge(&builder, tree);
    for (enum side side = 0; side < SIDES; side++)
        sum_branches(&builder, side);
    run_table_clear(&builder.table);
    put_in_preorder((struct node_array){tree->nodes, tree->count, sizeof *tree->nodes,
                                        offsetof(struct diff_node, parent),
                                        offsetof(struct diff_node, end)},
                    compare_siblings, &builder);
    g_free(builder.numbers);
    g_free(builder.largest_changes);
    return tree;
}

void diff_tree_destroy(struct diff_tree *tree)
{
    g_free(tree->nodes);
    g_free(tree);
}
