/* The runtime's hash table: separate chaining, with a fixed size and no removal.
 *
 * The caller owns an array of items and numbers them from 1. The table holds only those numbers.
 * Finding and adding take no lock, so any thread or signal handler may do either at any time. */
#pragma once

#include "os/os.h"

/* It is empty when both arrays are zeroed. */
struct hash_table {
    _Atomic uint32_t *buckets; /* The newest item of each chain, or 0. */
    uint32_t *next;            /* For each item, the next in its chain, or 0. */
    unsigned bucket_bits;
};

/* Makes an empty table in the arena. Returns false if there is no memory. */
static inline bool hash_table_init(struct hash_table *table, size_t items)
{
    for (table->bucket_bits = 1; (size_t)1 << table->bucket_bits < items;)
        table->bucket_bits++;
    table->buckets = arena_alloc(sizeof *table->buckets << table->bucket_bits);
    table->next = arena_alloc(sizeof *table->next * items);
    return table->buckets && table->next;
}

/* The table mixes the bits of a hash, so an address can be its own hash. */
static inline _Atomic uint32_t *hash_table_bucket(const struct hash_table *table, uint64_t hash)
{
    return &table->buckets[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->bucket_bits)];
}

/* The first item that may have this hash, or 0. The caller compares the keys. */
static inline uint32_t hash_table_first(const struct hash_table *table, uint64_t hash)
{
    /* Pairs with the release in hash_table_add(). */
    return atomic_load_explicit(hash_table_bucket(table, hash), memory_order_acquire);
}

#define FOR_EACH_CANDIDATE(number, table, hash)                                                    \
    for (uint32_t(number) = hash_table_first(table, hash); likely((number) != 0);                  \
         (number) = (table)->next[(number)-1])

/* Publishes an item that the caller has filled in. It hides any older item with the same key. */
static inline void hash_table_add(const struct hash_table *table, uint64_t hash, uint32_t number)
{
    /* Pairs with the acquire in hash_table_first(). */
    while (!atomic_compare_exchange_weak_explicit(hash_table_bucket(table, hash),
                                                  &table->next[number - 1], number,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}

/* Reads up to the terminator, but no more than `bytes_max`. */
static inline uint64_t hash_string(const char *string, size_t bytes_max)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < bytes_max && string[i]; i++)
        hash = hash * 131 + (unsigned char)string[i];
    return hash;
}
