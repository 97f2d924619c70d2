// Brings the C++ runtime and its unwinder into a C program.
#include "../scenario.h"

static void thrower()
{
    throw 1;
}

extern "C" void plugin_run()
{
    try {
        thrower();
    } catch (int) {
        LINGER();
    }
}
