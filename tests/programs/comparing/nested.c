/* GNU C's nested functions of one name, which get the symbols f.0 and f.1, as Fortran's do. */
#include <stdlib.h>

#ifdef __clang__
/* It has no nested functions, but must be able to read this file. */
#define CALLER(name)                                                                               \
    static void name(long calls)                                                                   \
    {                                                                                              \
        (void)calls;                                                                               \
    }
#else
#define CALLER(name)                                                                               \
    static void name(long calls)                                                                   \
    {                                                                                              \
        __attribute__((noinline)) void f(void)                                                     \
        {                                                                                          \
        }                                                                                          \
        while (calls-- > 0)                                                                        \
            f();                                                                                   \
    }
#endif

CALLER(north)
CALLER(south)

#ifdef RENUMBERED
void unused(void)
{
    void other(void)
    {
    }
    other();
}
#endif

int main(int argc, char **argv)
{
    north(strtol(argv[argc - 2], NULL, 10));
    south(strtol(argv[argc - 1], NULL, 10));
    return 0;
}
