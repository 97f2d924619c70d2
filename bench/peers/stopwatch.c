/* A preload that prints how many nanoseconds main() took, in a program that nothing traces. */
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

static main_function *real_main;

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int timed_main(int argc, char **argv, char **environment)
{
    long long start_ns = now_ns();
    int status = real_main(argc, argv, environment);
    printf("\n%lld\n", now_ns() - start_ns);
    return status;
}

int __libc_start_main(main_function *program_main, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    real_main = program_main;
    return start(timed_main, argc, argv, init, fini, loader_fini, stack_end);
}
