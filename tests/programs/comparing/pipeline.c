/* Stages that the environment makes slower, each in its own way. */
#include "work.h"

#include <stdlib.h>
#include <unistd.h>

UNTRACED static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : fallback;
}

UNTRACED static void spend_units(long units)
{
    spend_us(100 * units);
}

#define STAGE(name, units)                                                                         \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        spend_units((units)*setting("ALL", 1));                                                    \
    }

STAGE(parse, setting("PARSE", 10))
STAGE(check, 10)
STAGE(layout, 10)
STAGE(emit, 10)
STAGE(lookup, 2)
STAGE(old_name, 10)
STAGE(new_name, setting("RENAMED", 0))
STAGE(extra, setting("EXTRA", 0))

NOINLINE static void fetch(void)
{
    spend_units(10);
    if (setting("SLEEP_MS", 0) > 0)
        usleep(setting("SLEEP_MS", 0) * 1000);
}

NOINLINE static void copy(long units)
{
    spend_units(units * setting("ALL", 1));
}

NOINLINE static void load(void)
{
    copy(10);
}

NOINLINE static void save(void)
{
    copy(setting("SAVE", 10));
}

int main(void)
{
    parse();
    check();
    layout();
    emit();
    fetch();
    load();
    save();
    for (long i = setting("LOOKUPS", 5); i > 0; i--)
        lookup();
    (setting("RENAMED", 0) ? new_name : old_name)();
    if (setting("EXTRA", 0))
        extra();
    return 0;
}
