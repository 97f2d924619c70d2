/* The filter cache tells the hooks what to do with each function, when that is not the same for
 * all. It is direct-mapped and indexed by address. An entry is one word, with the address and the
 * action, and any recent value will do. So it needs no ordering. */
#pragma once

#include "os/os.h"

enum action { ACTION_TIME, ACTION_COUNT, ACTION_SKIP, ACTION_UNKNOWN };
enum { FILTER_CACHE_ENTRIES = 1 << 20, ACTION_BITS = 2 };

/* NULL when every call is timed. */
extern _Atomic uint64_t *filter_cache;

static inline _Atomic uint64_t *filter_cache_entry(uintptr_t address)
{
    return &filter_cache[address >> 3 & (FILTER_CACHE_ENTRIES - 1)];
}

/* Returns the function's action, or at least ACTION_UNKNOWN if the entry is another function's. */
static inline uint64_t filter_cache_peek(uintptr_t address)
{
    return atomic_load_explicit(filter_cache_entry(address), memory_order_relaxed) ^
           address << ACTION_BITS;
}

static inline void filter_cache_set(uintptr_t address, enum action action)
{
    atomic_store_explicit(filter_cache_entry(address), address << ACTION_BITS | action,
                          memory_order_relaxed);
}

/* Maps the cache, if the settings need it. Returns false if there is no memory. */
bool filter_cache_start(void);
/* Clears the entries for a range of addresses, where another module has been loaded. */
void filter_cache_forget(uintptr_t start, uintptr_t end);
