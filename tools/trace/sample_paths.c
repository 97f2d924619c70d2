#include "trace/sample_paths.h"

#include <stdbool.h>

void paths_init(struct paths *paths)
{
    paths->nodes = g_array_set_size(g_array_new(false, true, sizeof(struct path_node)), 1);
    pair_map_init(&paths->numbers);
}

void paths_deinit(struct paths *paths)
{
    g_array_unref(paths->nodes);
    pair_map_deinit(&paths->numbers);
}

uint32_t paths_add(struct paths *paths, uint32_t parent, uint32_t function, enum path_kind kind)
{
    uint64_t *number = pair_map_at(&paths->numbers, parent, function * PATH_KINDS + kind);
    struct path_node node = {parent, function, paths_node(paths, parent)->depth + 1, kind};

    if (*number == 0)
        *number = g_array_append_val(paths->nodes, node)->len - 1;
    return (uint32_t)*number;
}

uint32_t paths_add_sampled(struct paths *paths, uint32_t parent, const uint32_t *functions,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        parent = paths_add(paths, parent, functions[i], PATH_SAMPLED);
    return parent;
}
