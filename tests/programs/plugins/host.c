/* Loads libraries. Their paths follow the case's name, and their directories are in its RUNPATH. */
#include "../scenario.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>

typedef void (*entry_point)(void);

UNTRACED static void *load(const char *path, int flags)
{
    void *library = dlopen(path, RTLD_NOW | flags);
    if (!library)
        give_up(dlerror(), EXIT_BROKEN);
    return library;
}

UNTRACED static entry_point run_plugin(void *library)
{
    entry_point run = (entry_point)dlsym(library, "plugin_run");
    REQUIRE(run);
    run();
    return run;
}

static void linked_library(void)
{
    run_plugin(RTLD_DEFAULT);
}

static void constructors_before_the_tracer(void)
{
    step();
}

static void found_through_runpath(void)
{
    run_plugin(load(basename(program_arguments[2]), 0));
}

static void another_library_at_the_same_address(void)
{
    entry_point entries[6];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        void *library = load(program_arguments[2 + i % 2], 0);
        entries[i] = run_plugin(library);
        dlclose(library);
    }
    int reuses = 0;
    for (size_t i = 1; i < COUNT_OF(entries); i++)
        reuses += entries[i] == entries[i - 1];
    REQUIRE(reuses > 0);
}

static void two_libraries_of_one_name(void)
{
    run_plugin(load(program_arguments[2], 0));
    run_plugin(load(program_arguments[3], 0));
}

static void deep_binding(void)
{
    run_plugin(load(program_arguments[2], RTLD_DEEPBIND));
}

static void relative_path_then_chdir(void)
{
    REQUIRE(chdir(dirname(program_arguments[2])) == 0);
    void *library = load("./libfirst.so", 0);
    REQUIRE(chdir("/") == 0);
    run_plugin(library);
}

static void deletes_its_library(void)
{
    void *library = load(program_arguments[2], 0);
    REQUIRE(unlink(program_arguments[2]) == 0);
    run_plugin(library);
    dlclose(library);
}

static void cxx_library_in_c_host(void)
{
    run_plugin(load(program_arguments[2], 0));
}

static void mostly_untraced_host(void)
{
    sleep_ns(5LL * LINGER_NS);
    run_plugin(load(program_arguments[2], 0));
    sleep_ns(5LL * LINGER_NS);
}

static int step_under_lock(struct dl_phdr_info *module, size_t size_bytes, void *unused)
{
    (void)module, (void)size_bytes, (void)unused;
    steps(MANY);
    return 1;
}

static void *load_repeatedly(void *argument)
{
    for (int i = 0; i < 50; i++)
        dlclose(load(program_arguments[2], 0));
    return argument;
}

static void ring_fills_under_loader_lock(void)
{
    pthread_t loader = start_thread(load_repeatedly, NULL);
    for (int i = 0; i < 3; i++)
        dl_iterate_phdr(step_under_lock, NULL);
    join(loader);
}

MAIN(CASE(linked_library), CASE(constructors_before_the_tracer), CASE(found_through_runpath),
     CASE(another_library_at_the_same_address), CASE(two_libraries_of_one_name), CASE(deep_binding),
     CASE(relative_path_then_chdir), CASE(deletes_its_library), CASE(cxx_library_in_c_host),
     CASE(mostly_untraced_host), CASE(ring_fills_under_loader_lock))
