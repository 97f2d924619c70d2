/* The stacks that samples were taken in, as a tree. A path is the number of its last node, and 0 is
 * the empty one. */
#pragma once

#include "trace/pair_map.h"

enum path_kind { PATH_SAMPLED, PATH_TIMED, PATH_INHERITED, PATH_KINDS };

struct path_node {
    uint32_t parent, function, depth;
    enum path_kind kind;
};

struct paths {
    GArray *nodes;
    struct pair_map numbers;
};

void paths_init(struct paths *paths);
void paths_deinit(struct paths *paths);
uint32_t paths_add(struct paths *paths, uint32_t parent, uint32_t function, enum path_kind kind);
/* Adds `count` functions of PATH_SAMPLED, outermost first. */
uint32_t paths_add_sampled(struct paths *paths, uint32_t parent, const uint32_t *functions,
                           uint32_t count);

static inline const struct path_node *paths_node(const struct paths *paths, uint32_t path)
{
    return &g_array_index(paths->nodes, struct path_node, path);
}
