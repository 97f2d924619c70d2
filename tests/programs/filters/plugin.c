void plugin_run(void);

static __attribute__((noinline)) void plugin_helper(void)
{
    __asm__ volatile("");
}

void plugin_run(void)
{
    plugin_helper();
    plugin_helper();
}
