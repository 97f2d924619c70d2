/* One stack, on which a frame grows down to where a jump has left the same call. */
#include <alloca.h>
#include <setjmp.h>
#include <stddef.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf landing;
static volatile size_t grown_bytes = 65000;
static volatile char goes_down; /* Whether the call that follows is down there too. */

NOINLINE static void grow(size_t bytes, int jumps)
{
    volatile char *memory = alloca(bytes);

    memory[0] = 0;
    if (jumps)
        longjmp(landing, 1);
}

NOINLINE static void other_large(void)
{
    volatile char memory[65536];

    memory[0] = 1;
    goes_down = memory[0];
}

NOINLINE static void call(size_t bytes, int jumps)
{
    grow(bytes, jumps);
    if (goes_down)
        other_large();
}

NOINLINE static void large(int jumps)
{
    volatile char memory[65536];

    memory[0] = (char)jumps;
    call(16, memory[0]);
}

int main(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (!setjmp(landing))
            large(1);
        call(grown_bytes, 0);
        goes_down = i >= 4;
    }
    return 0;
}
