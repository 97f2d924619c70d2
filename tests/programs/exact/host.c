/* Runs the main function of the library that its first argument names. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*run)(int, char **) = NULL;

    if (library)
        *(void **)&run = dlsym(library, "main");
    return run ? run(argc - 1, argv + 1) : EXIT_FAILURE;
}
