/* Calls tiny and slow functions, and a plugin that it loads late. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { NAP_US = 30000, SPIN_ROUNDS = 150 };

static __attribute__((no_instrument_function)) long cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static __attribute__((noinline)) unsigned long tiny(unsigned long state)
{
    for (int i = 0; i < SPIN_ROUNDS; i++)
        state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
    return state;
}

static __attribute__((noinline)) unsigned long churn(long calls)
{
    unsigned long state = 1;

    while (calls-- > 0)
        state = tiny(state);
    return state;
}

static __attribute__((noinline)) void inner(void)
{
    __asm__ volatile("");
}

static __attribute__((noinline)) void nap(void)
{
    usleep(NAP_US);
    inner();
}

static __attribute__((noinline)) void outer(void)
{
    nap();
}

int main(int argc, char **argv)
{
    void *plugin = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    long start_ns = cpu_ns();
    unsigned long state = plugin ? churn(strtol(argv[2], NULL, 10)) : 0;

    if (!plugin)
        return EXIT_FAILURE;
    printf("{\"churn_ns\": %ld, \"state\": %lu}\n", cpu_ns() - start_ns, state);
    outer();
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    return EXIT_SUCCESS;
}
