/* A direct-mapped cache in front of store/regions.h. */
#include "record/region_cache.h"

#include "modules/modules.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "store/regions.h"

enum { CACHE_ENTRIES = 1024, NUMBER_BITS = 16 };

/* Each entry is the address of a name above its number. The number is 0 unless the name is a
 * literal, since other text may change. An entry is one word, so it needs no ordering. A forked
 * child inherits the numbers too. */
static INHERITED _Atomic uint64_t cache[CACHE_ENTRIES];

static void ask_drain(void *name)
{
    session_run_on_drain(regions_add, name);
}

static __attribute__((noinline)) uint32_t find_by_text(const char *name)
{
    uint32_t number = regions_look_up(name);

    if (number == 0) {
        slow_path_run_as_overhead(ask_drain, (char *)name);
        number = regions_look_up(name);
    }
    return number ? number : DWELL_REGION_LIMIT - 1;
}

uint32_t region_cache_find(const char *name)
{
    _Atomic uint64_t *cached = &cache[(uintptr_t)name % CACHE_ENTRIES];
    uint64_t entry = atomic_load_explicit(cached, memory_order_relaxed);
    bool is_known = entry >> NUMBER_BITS == (uintptr_t)name;
    uint32_t number = is_known ? (uint16_t)entry : 0;

    if (likely(number != 0))
        return number;
    number = find_by_text(name);
    if (!is_known) {
        entry = (uint64_t)(uintptr_t)name << NUMBER_BITS;
        atomic_store_explicit(cached, modules_is_constant((uintptr_t)name) ? entry | number : entry,
                              memory_order_relaxed);
    }
    return number;
}
