/* A table from two 32-bit numbers to a 64-bit one, cheap enough to consult at every call.
 *
 * It uses open addressing, and stays so sparse while it is small that the first probe nearly always
 * hits. Free slots have the value 0. The pair of two UINT32_MAX is reserved. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct pair_slot {
    uint64_t key, value;
};

struct pair_map {
    struct pair_slot *slots;
    size_t capacity, count;
    unsigned shift;
};

void pair_map_init(struct pair_map *map);
void pair_map_deinit(struct pair_map *map);
/* Adds the values of `more` to those of `map`. */
void pair_map_add(struct pair_map *map, const struct pair_map *more);
/* Every struct pair_slot whose value is not 0, sorted by first and then second number. */
GArray *pair_map_list(const struct pair_map *map);
/* The pair's value, or 0. It changes nothing, so threads may share the map. */
uint64_t pair_map_get(const struct pair_map *map, uint32_t first, uint32_t second);
uint64_t *pair_map_probe(struct pair_map *map, uint64_t key);

static inline size_t pair_map_home(const struct pair_map *map, uint64_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15)) >> map->shift;
}

/* Points to the pair's value, which is 0 if the pair is new. The pointer is valid until the next
 * use of the map. */
static inline uint64_t *pair_map_at(struct pair_map *map, uint32_t first, uint32_t second)
{
    uint64_t key = (uint64_t)first << 32 | second;
    struct pair_slot *slot = &map->slots[pair_map_home(map, key)];

    return G_LIKELY(slot->key == key) ? &slot->value : pair_map_probe(map, key);
}

static inline uint32_t pair_slot_first(const struct pair_slot *slot)
{
    return (uint32_t)(slot->key >> 32);
}

static inline uint32_t pair_slot_second(const struct pair_slot *slot)
{
    return (uint32_t)slot->key;
}
