#include "analysis/paths/preorder.h"

#include <stdlib.h>
#include <string.h>

static uint32_t *field(struct node_array tree, uint32_t node, size_t offset)
{
    return G_STRUCT_MEMBER_P(tree.nodes, node * tree.node_bytes + offset);
}

/* Moves item i to index `places[i]`. Overwrites `places`. */
static void rearrange(void *items, size_t item_bytes, uint32_t *places, uint32_t count)
{
    g_autofree void *spare = g_malloc(item_bytes);

    for (uint32_t i = 0; i < count; i++) {
        char *here = (char *)items + i * item_bytes;

        for (uint32_t place; (place = places[i]) != i;) {
            char *there = (char *)items + place * item_bytes;

            memcpy(spare, there, item_bytes);
            memcpy(there, here, item_bytes);
            memcpy(here, spare, item_bytes);
            places[i] = places[place];
            places[place] = place;
        }
    }
}

void put_in_preorder(struct node_array tree, GCompareDataFunc compare, void *context)
{
    /* The children of node i are children[starts[i]] up to children[starts[i + 1]]. */
    g_autofree uint32_t *starts = g_new0(uint32_t, tree.count + 1);
    g_autofree uint32_t *children = g_new(uint32_t, tree.count);
    g_autofree uint32_t *places = g_new0(uint32_t, tree.count);

    /* Until a node has its place, `end` counts its descendants. */
    for (uint32_t i = tree.count - 1; i > 0; i--) {
        uint32_t parent = *field(tree, i, tree.parent_offset);

        starts[parent]++;
        *field(tree, parent, tree.end_offset) += *field(tree, i, tree.end_offset) + 1;
    }
    for (uint32_t i = 1; i <= tree.count; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = tree.count - 1; i > 0; i--)
        children[--starts[*field(tree, i, tree.parent_offset)]] = i;

    *field(tree, 0, tree.end_offset) = tree.count;
    for (uint32_t i = 0; i < tree.count; i++) {
        uint32_t place = places[i] + 1;

        qsort_r(children + starts[i], starts[i + 1] - starts[i], sizeof *children, compare,
                context);
        for (uint32_t j = starts[i]; j < starts[i + 1]; j++) {
            places[children[j]] = place;
            *field(tree, children[j], tree.parent_offset) = places[i];
            place = *field(tree, children[j], tree.end_offset) += place + 1;
        }
    }
    rearrange(tree.nodes, tree.node_bytes, places, tree.count);
}
