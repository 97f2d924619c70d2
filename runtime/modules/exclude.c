#include "modules/exclude.h"

#include "process/settings.h"

const char *exclude_start(void)
{
    return settings.features & DWELL_FEATURE_FILTER ? "filters are not built yet" : NULL;
}

void exclude_prepare_module(struct module *module __attribute__((unused)))
{
}

bool exclude_covers_module(const struct module *module __attribute__((unused)))
{
    return false;
}

bool exclude_covers(uintptr_t address __attribute__((unused)))
{
    return false;
}
