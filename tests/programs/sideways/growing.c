/* One stack, on which a frame grows down to where a jump has left the same call. */
#include <alloca.h>
#include <setjmp.h>
#include <stddef.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf landing;
static volatile size_t grown_bytes = 65536;

NOINLINE static void grow(size_t bytes, int jumps)
{
    volatile char *memory = alloca(bytes);

    memory[0] = 0;
    if (jumps)
        longjmp(landing, 1);
}

NOINLINE static void call(size_t bytes, int jumps)
{
    grow(bytes, jumps);
}

NOINLINE static void large(void)
{
    volatile char memory[65536];

    memory[0] = 1;
    call(16, memory[0]);
}

int main(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (!setjmp(landing))
            large();
        call(grown_bytes, 0);
    }
    return 0;
}
