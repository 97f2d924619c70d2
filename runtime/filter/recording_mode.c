#include "filter/recording_mode.h"

#include "clock/clock.h"
#include "filter/cache.h"
#include "filter/captures.h"
#include "modules/coroutines.h"
#include "modules/modules.h"
#include "process/settings.h"

bool recording_has_sites(void)
{
    return settings.features & DWELL_FEATURE_CALL_SITES || modules_any_patched();
}

enum hook_mode recording_mode(void)
{
    bool has_sites = settings.features & DWELL_FEATURE_CALL_SITES;

    if (!clock_has_cycle_counter || settings.features & DWELL_FEATURE_UNWIND ||
        (has_sites && (filter_cache || captures_are_wanted())) || coroutines_exist())
        return HOOKS_GENERAL;
    if (has_sites)
        return HOOKS_SITES;
    return filter_cache ? HOOKS_FILTERED : HOOKS_PLAIN;
}
