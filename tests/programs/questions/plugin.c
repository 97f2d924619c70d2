/* The instrumented library of host.cc. */
static volatile int sink;

static void plugin_step(void)
{
    sink++;
}

void plugin_run(void (*callback)(void))
{
    plugin_step();
    callback();
}
