#include "record/unwind.h"

#include "process/settings.h"

const char *unwind_start(void)
{
    return settings.features & DWELL_FEATURE_UNWIND ? "--unwind is not built yet" : NULL;
}

bool unwind_takes_event(const struct event *event __attribute__((unused)))
{
    return false;
}
