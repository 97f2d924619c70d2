/* A library. -DWORK=name names its function, and -DCONSTRUCTOR gives it one. */
#include <dlfcn.h>
#include <stddef.h>

#ifndef WORK
#define WORK work
#endif

static __attribute__((noinline)) void WORK(void)
{
    __asm__ volatile("");
}

#ifdef CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
    WORK();
}
#endif

void run(void)
{
    for (int i = 0; i < 10; i++)
        WORK();
}

/* Returns whether it could run another library, with errors reported by its own glibc. */
__attribute__((no_instrument_function)) int run_another(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);

    if (!library || dlsym(library, "absent") || !dlerror())
        return 0;
    ((void (*)(void))dlsym(library, "run"))();
    return dlclose(library) == 0;
}
