/* Functions that the compiler or the loader treats specially. */
#include "../scenario.h"

#include <fcntl.h>

__attribute__((always_inline)) static inline void inner(void)
{
    LINGER();
}

__attribute__((always_inline)) static inline void outer(void)
{
    inner();
    LINGER();
}

static void inlined_calls(void)
{
    outer();
    LINGER();
    outer();
}

static void chosen(void)
{
    step();
}

/* A resolver runs during relocation, before any hook can be called safely. */
UNTRACED __attribute__((used)) static void (*resolve(void))(void)
{
    return chosen;
}

void indirect(void) __attribute__((ifunc("resolve")));

static void indirect_function(void)
{
    indirect();
}

#ifdef __clang__
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL
#endif

static int pong(int remaining);

static int ping(int remaining)
{
    if (remaining == 0)
        return 0;
    TAIL_CALL return pong(remaining - 1);
}

static int pong(int remaining)
{
    TAIL_CALL return ping(remaining);
}

static void tail_calls(void)
{
    printf("%d\n", ping(100));
    LINGER();
}

/* With _FORTIFY_SOURCE these are inline wrappers, which a compiler may instrument. */
static void fortified_calls(void)
{
    char byte;
    int descriptor = open("/dev/zero", O_RDONLY);
    REQUIRE(read(descriptor, &byte, 1) == 1);
    LINGER();
}

MAIN(CASE(inlined_calls), CASE(indirect_function), CASE(tail_calls), CASE(fortified_calls))
