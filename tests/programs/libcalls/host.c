/* Loads the plugin, then the library that it needs, and unloads them, over and over. */
#include "../scenario.h"

#include <dlfcn.h>

static void use_plugin(int flags)
{
    void *plugin = dlopen(program_arguments[2], RTLD_LAZY | flags);
    void *library = dlopen(program_arguments[3], RTLD_LAZY | RTLD_GLOBAL);
    int (*run)(int) = dlsym(plugin, "run");

    REQUIRE(plugin && library && run(1) == 5);
    /* The plugin has been bound to it, so the loader keeps it. */
    dlclose(library);
    REQUIRE(run(2) == 6);
    dlclose(plugin);
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;

    for (int character; (character = getc(maps)) != EOF;)
        count += character == '\n';
    fclose(maps);
    return count;
}

static void reloading(void)
{
    int before = count_mappings();

    for (int i = 0; i < 50; i++)
        use_plugin(i % 2 ? RTLD_DEEPBIND : 0);
    REQUIRE(count_mappings() < before + 50);
}

MAIN(CASE(reloading))
