/* A library. -DWORK=name names its function, so that two builds differ in nothing else. */
#include "../scenario.h"

#ifndef WORK
#define WORK work
#endif

static void WORK(void)
{
    LINGER();
}

__attribute__((constructor)) static void plugin_loaded(void)
{
    step();
}

__attribute__((destructor)) static void plugin_unloaded(void)
{
    step();
}

void plugin_run(void)
{
    WORK();
}
