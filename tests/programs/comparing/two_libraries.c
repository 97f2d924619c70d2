/* Calls run() in each library that it is given. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);

        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "run"))();
    }
    return 0;
}
