/* An instrumented resolver calls the hooks during relocation, before any constructor has run. */
#include "../scenario.h"

static void chosen(void)
{
    LINGER();
}

__attribute__((used)) static void (*resolve(void))(void)
{
    return chosen;
}

void indirect(void) __attribute__((ifunc("resolve")));

static void traced_resolver(void)
{
    indirect();
    /* A call this early may be left out. */
    tell_calls("resolve", 0, 1);
}

MAIN(CASE(traced_resolver))
