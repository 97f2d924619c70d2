/* Has the drain match a module against the filters, the first time that a thread needs the
 * answer. */
#include "record/exclusion.h"

#include "filter/exclude.h"
#include "process/settings.h"
#include "session/session.h"

bool exclusion_applies(uintptr_t address)
{
    if (!(settings.features & DWELL_FEATURE_FILTER) || address < DWELL_REGION_LIMIT)
        return false;
    /* Even if nothing is recorded, the trace must say which patterns have matched. */
    if (!exclude_is_prepared(address))
        session_run_on_drain(exclude_prepare_address, (void *)address);
    return exclude_covers(address);
}
