#include "record/verdicts.h"

#include "modules/exclude.h"
#include "process/settings.h"

_Atomic uint64_t *verdicts;

bool verdicts_start(void)
{
    if (settings.clock != DWELL_CLOCK_NONE &&
        !(settings.features & (DWELL_FEATURE_THROTTLE | DWELL_FEATURE_FILTER)))
        return true;
    verdicts = os_map(VERDICTS * sizeof *verdicts);
    return verdicts != NULL;
}

enum verdict verdict_decide(uintptr_t address)
{
    if (settings.features & DWELL_FEATURE_FILTER && exclude_covers(address)) {
        verdict_set(address, VERDICT_EXCLUDED);
        return VERDICT_EXCLUDED;
    }
    /* Without clocks, only a function's first call is timed. */
    verdict_set(address, settings.clock == DWELL_CLOCK_NONE ? VERDICT_UNTIMED : VERDICT_TIMED);
    return VERDICT_TIMED;
}

void verdicts_forget(uintptr_t start, uintptr_t end)
{
    for (uintptr_t address = start; verdicts && address < MIN(end, start + 8UL * VERDICTS);
         address += 8) {
        uint64_t entry = atomic_load_explicit(verdict_entry(address), memory_order_relaxed);

        if ((entry >> VERDICT_BITS) - start < end - start)
            atomic_store_explicit(verdict_entry(address), 0, memory_order_relaxed);
    }
}
