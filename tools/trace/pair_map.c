#include "trace/pair_map.h"

#include "common/base/compare.h"

#include <stdbool.h>

#define FREE_KEY UINT64_MAX

/* Up to SPARSE_CAPACITY_MAX slots, the map trades memory for fewer collisions. */
enum { FIRST_BITS = 6, SPARSE_CAPACITY_MAX = 1 << 18, SPARSE_SLOTS = 8, DENSE_SLOTS = 2 };

static void allocate(struct pair_map *map, unsigned bits)
{
    map->capacity = (size_t)1 << bits;
    map->shift = 64 - bits;
    map->slots = g_new0(struct pair_slot, map->capacity);
    for (size_t i = 0; i < map->capacity; i++)
        map->slots[i].key = FREE_KEY;
}

void pair_map_init(struct pair_map *map)
{
    map->count = 0;
    allocate(map, FIRST_BITS);
}

void pair_map_deinit(struct pair_map *map)
{
    g_clear_pointer(&map->slots, g_free);
    map->capacity = map->count = 0;
}

static struct pair_slot *find_slot(const struct pair_map *map, uint64_t key)
{
    size_t i = pair_map_home(map, key);

    while (map->slots[i].key != key && map->slots[i].key != FREE_KEY)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static void reserve(struct pair_map *map, size_t count)
{
    struct pair_map old = *map;
    unsigned bits = 64 - map->shift;

    while (count * (1UL << bits < SPARSE_CAPACITY_MAX ? SPARSE_SLOTS : DENSE_SLOTS) > 1UL << bits)
        bits++;
    if (bits == 64 - map->shift)
        return;
    allocate(map, bits);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key != FREE_KEY)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    g_free(old.slots);
}

uint64_t *pair_map_probe(struct pair_map *map, uint64_t key)
{
    struct pair_slot *slot = find_slot(map, key);

    if (slot->key != key) {
        reserve(map, ++map->count);
        slot = find_slot(map, key);
        slot->key = key;
    }
    return &slot->value;
}

uint64_t pair_map_get(const struct pair_map *map, uint32_t first, uint32_t second)
{
    return find_slot(map, (uint64_t)first << 32 | second)->value;
}

void pair_map_add(struct pair_map *map, const struct pair_map *more)
{
    /* The pairs come in the order of their hashes, and would pile up in a smaller table. */
    reserve(map, map->count + more->count);
    for (size_t i = 0; i < more->capacity; i++)
        if (more->slots[i].value != 0)
            *pair_map_probe(map, more->slots[i].key) += more->slots[i].value;
}

static int compare_slots(const void *a, const void *b)
{
    const struct pair_slot *left = a, *right = b;

    return COMPARE(left->key, right->key);
}

GArray *pair_map_list(const struct pair_map *map)
{
    GArray *list = g_array_sized_new(false, false, sizeof(struct pair_slot), map->count);

    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value != 0)
            g_array_append_val(list, map->slots[i]);
    g_array_sort(list, compare_slots);
    return list;
}
