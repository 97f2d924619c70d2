/* The probe finds each mangling of the kind that glibc uses, and believes no other. */
#include "arch/arch.h"
#include "os/jump_buffer.h"

#include <glib.h>

#define SECRET UINT64_C(0x9b3c5d71e2f48a57)

typedef int (*saver)(struct __jmp_buf_tag *buffer);

static enum { ROTATED, MULTIPLIED, TIED_TO_BUFFER, MOVED } scheme;
static unsigned rotation;
static uintptr_t true_stack;

static int save_made_up(struct __jmp_buf_tag *buffer)
{
    uint64_t word = (true_stack = (uintptr_t)__builtin_dwarf_cfa()) ^ SECRET;

    if (scheme == MULTIPLIED)
        word *= SECRET;
    if (scheme == TIED_TO_BUFFER)
        word ^= (uintptr_t)buffer << 16;
    buffer->__jmpbuf[ARCH_JUMP_STACK_WORD - (scheme == MOVED)] =
        (long)(word << rotation | word >> (-rotation % 64));
    return 0;
}

/* Saves far below where the probe looked, and reads the result. */
static __attribute__((noinline)) uintptr_t save_and_read(saver volatile save)
{
    struct __jmp_buf_tag *buffer = g_alloca(1 << 20);
    const saver volatile note_true_stack = save_made_up;

    note_true_stack(buffer);
    save(buffer);
    return jump_buffer_stack(buffer);
}

static void assert_is_read(saver save)
{
    uintptr_t stack;

    jump_buffer_probe(save);
    stack = save_and_read(save);
    g_assert_cmphex(stack, ==, true_stack);
}

static void test_libc_is_read(void)
{
    assert_is_read(_setjmp);
}

static void test_every_rotation_is_found(void)
{
    scheme = ROTATED;
    for (rotation = 0; rotation < 64; rotation++)
        assert_is_read(save_made_up);
    rotation = 0;
}

static void test_other_schemes_are_not_read(void)
{
    for (scheme = MULTIPLIED; scheme <= MOVED; scheme++) {
        jump_buffer_probe(save_made_up);
        g_assert_cmphex(save_and_read(save_made_up), ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/jump_buffer/libc_is_read", test_libc_is_read);
    g_test_add_func("/jump_buffer/every_rotation_is_found", test_every_rotation_is_found);
    g_test_add_func("/jump_buffer/other_schemes_are_not_read", test_other_schemes_are_not_read);
    return g_test_run();
}
