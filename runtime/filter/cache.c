#include "filter/cache.h"

#include "process/settings.h"

INHERITED _Atomic uint64_t *filter_cache;

bool filter_cache_start(void)
{
    if (settings.clock != DWELL_CLOCK_NONE &&
        !(settings.features & (DWELL_FEATURE_THROTTLE | DWELL_FEATURE_FILTER)))
        return true;
    filter_cache = os_map(FILTER_CACHE_ENTRIES * sizeof *filter_cache);
    return filter_cache != NULL;
}

void filter_cache_forget(uintptr_t start, uintptr_t end)
{
    for (uintptr_t address = start;
         filter_cache && address < MIN(end, start + 8UL * FILTER_CACHE_ENTRIES); address += 8) {
        uint64_t entry = atomic_load_explicit(filter_cache_entry(address), memory_order_relaxed);

        if ((entry >> ACTION_BITS) - start < end - start)
            atomic_store_explicit(filter_cache_entry(address), 0, memory_order_relaxed);
    }
}
