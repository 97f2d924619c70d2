/* Stacks that are hard to follow. The time goes to memchr(), below a known chain of calls. */
#include "sampling.h"

#include <dlfcn.h>
#include <stdexcept>

extern "C" {

/* Whatever the budget, calls of these are short enough to be only counted. */
KEPT static void inner(void)
{
    found = memchr(haystack, needle, 2048);
}

KEPT static void tail_caller(void)
{
    found = NULL;
    inner();
}

KEPT static void outer(void)
{
    volatile char *sized = (char *)__builtin_alloca(needle);

    tail_caller();
    *sized = 0;
}

KEPT static void chain(void)
{
    FOR_CPU_MS(3 * WORK_MS)
    for (int i = 0; i < 100; i++)
        outer();
}

static void on_signal(int signal)
{
    chain();
    found = &haystack[signal];
}

static void chain_in_handler(void)
{
    handle(SIGUSR1, on_signal, 0);
    REQUIRE(raise(SIGUSR1) == 0);
}

/* Much of this is spent in the PLT and in the stub. */
KEPT static int brief_caller(void)
{
    return sched_getcpu() + 1;
}

static void brief_calls(void)
{
    FOR_CPU_MS(3 * WORK_MS)
    for (int i = 0; i < 10000; i++)
        brief_caller();
}

KEPT static void thrower(void)
{
    throw std::runtime_error("thrown");
}

static void *throw_until_stopped(void *must_stop)
{
    while (!__atomic_load_n((bool *)must_stop, __ATOMIC_RELAXED)) {
        try {
            thrower();
        } catch (const std::runtime_error &) {
            found = NULL;
        }
    }
    return NULL;
}

static void throws_while_loading(void)
{
    bool must_stop = false;
    pthread_t thread = start_thread(throw_until_stopped, &must_stop);

    warm_up();
    FOR_CPU_MS(PERF_MS)
    {
        void *plugin = dlopen(program_arguments[2], RTLD_NOW);

        REQUIRE(plugin);
        ((int (*)(int))dlsym(plugin, "plugin_run"))(ROUNDS);
        REQUIRE(dlclose(plugin) == 0);
    }
    __atomic_store_n(&must_stop, true, __ATOMIC_RELAXED);
    join(thread);
    be_sampled();
}
}

MAIN(CASE(chain), CASE(chain_in_handler), CASE(brief_calls), CASE(throws_while_loading))
