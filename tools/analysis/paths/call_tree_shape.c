/* Other shapes of a finished call tree: pruned, and from the bottom. */
#include "analysis/paths/call_tree.h"

#include "analysis/choice.h"
#include "analysis/compare.h"

#include <stdlib.h>

static bool is_kept(struct prune_limits limits, const struct call_node *node, uint64_t calls)
{
    return MAX(node->total.wall_ns + node->forked_ns, node->self.wall_ns) >= limits.total_ns &&
           calls >= limits.calls && (limits.depth == 0 || node->depth <= limits.depth);
}

uint32_t call_tree_prune(struct call_tree *tree, struct prune_limits limits)
{
    struct call_node *nodes = tree->nodes;
    g_autofree uint64_t *calls_before = g_new0(uint64_t, tree->count + 1);
    g_autofree uint32_t *places = g_new0(uint32_t, tree->count);
    uint32_t kept = 1, before = tree->count;

    for (uint32_t i = 0; i < before; i++)
        calls_before[i + 1] = calls_before[i] + nodes[i].calls;
    nodes[0].end = 1;
    for (uint32_t i = 1; i < before;) {
        struct call_node node = nodes[i];

        if (!is_kept(limits, &node, calls_before[node.end] - calls_before[i])) {
            i = node.end;
            continue;
        }
        node.parent = places[node.parent];
        node.end = kept + 1;
        places[i++] = kept;
        nodes[kept++] = node;
    }
    for (uint32_t i = kept - 1; i > 0; i--)
        nodes[nodes[i].parent].end = MAX(nodes[nodes[i].parent].end, nodes[i].end);
    tree->count = kept;
    return before - kept;
}

int64_t call_tree_limit_for_size(const struct call_tree *tree, uint32_t count)
{
    if (tree->count <= count)
        return 0;

    g_autofree int64_t *totals = g_new(int64_t, tree->count);
    for (uint32_t i = 0; i < tree->count; i++)
        totals[i] = tree->nodes[i].total.wall_ns + tree->nodes[i].forked_ns;
    return least_limit_keeping(totals, tree->count, count);
}

/* A climber starts at a node of the tree and goes up through its callers. Those that have passed
 * the same functions so far form a party, which is one node of the inverted tree. */
struct climber {
    const struct call_node *origin, *at;
};

struct party {
    struct climber *climbers;
    size_t count;
    uint32_t node;
};

struct inversion {
    const struct call_tree *tree;
    struct call_tree *inverted;
    struct prune_limits limits;
    GArray *parties; /* That have yet to be split. */
};

static int compare_climbers(const void *a, const void *b)
{
    const struct climber *left = a, *right = b;

    return COMPARE(left->at->function, right->at->function);
}

/* Makes the node for climbers that are all at one function, and sends them on. */
static void form_party(struct inversion *inversion, uint32_t parent, struct climber *climbers,
                       size_t count)
{
    struct call_tree *inverted = inversion->inverted;
    struct party party = {climbers, 0, call_tree_add(inverted, parent, climbers->at->function)};
    struct call_node *node = &inverted->nodes[party.node];

    for (size_t i = 0; i < count; i++) {
        struct climber climber = climbers[i];

        node->calls += climber.origin->calls;
        duration_add(&node->self, climber.origin->self);
        duration_add(&node->total, climber.origin->outermost);
        node->idle_ns += MIN(climber.origin->idle_ns, climber.origin->outermost.wait_ns);
        if (climber.at->parent != 0) {
            climber.at = &inversion->tree->nodes[climber.at->parent];
            climbers[party.count++] = climber;
        }
    }
    node->outermost = node->total;
    if (is_kept(inversion->limits, node, node->calls))
        g_array_append_val(inversion->parties, party);
    else
        inverted->count--;
}

static void split_party(struct inversion *inversion, struct party party)
{
    qsort(party.climbers, party.count, sizeof *party.climbers, compare_climbers);
    for (size_t start = 0, end = 0; start < party.count; start = end) {
        while (end < party.count &&
               compare_climbers(&party.climbers[start], &party.climbers[end]) == 0)
            end++;
        form_party(inversion, party.node, party.climbers + start, end - start);
    }
}

static struct party first_party(const struct call_tree *tree, const char *pattern)
{
    struct choice choice = choice_by_pattern(tree->trace, pattern);
    struct party party = {.climbers = g_new(struct climber, tree->count)};

    for (uint32_t i = 1; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];

        if (choice_has(&choice, node->function))
            party.climbers[party.count++] = (struct climber){node, node};
    }
    choice_deinit(&choice);
    return party;
}

struct call_tree *call_tree_invert(const struct call_tree *tree, const char *pattern,
                                   struct prune_limits limits)
{
    g_autoptr(GArray) parties = g_array_new(false, false, sizeof(struct party));
    struct call_tree *inverted = call_tree_new(tree->trace, tree->recursion);
    struct inversion inversion = {tree, inverted, limits, parties};
    struct party everyone = first_party(tree, pattern);

    split_party(&inversion, everyone);
    while (parties->len > 0) {
        struct party party = g_array_index(parties, struct party, parties->len - 1);

        g_array_set_size(parties, parties->len - 1);
        split_party(&inversion, party);
    }
    g_free(everyone.climbers);
    call_tree_finish(inverted, tree->summary);
    inverted->is_inverted = true;

    /* Here a node's children divide its self time among them, and do not add to it. */
    inverted->nodes[0].branch = (struct duration){0};
    for (uint32_t i = 1; i < inverted->count; i++) {
        struct call_node *node = &inverted->nodes[i];

        node->branch = node->self;
        if (node->parent == 0)
            duration_add(&inverted->nodes[0].branch, node->self);
    }
    return inverted;
}
