/* Puts the nodes of a tree in preorder, in place. A tree can have millions of nodes, too many for a
 * second copy. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct node_array {
    void *nodes;
    uint32_t count;
    size_t node_bytes;
    size_t parent_offset, end_offset; /* Of two uint32_t fields in a node. */
};

/* Node 0 is the root, each node comes after its parent, and every `end` is 0. Afterwards `end` is
 * just past a node's last descendant. `compare` orders siblings, given pointers to their indices.
 */
void put_in_preorder(struct node_array tree, GCompareDataFunc compare, void *context);
