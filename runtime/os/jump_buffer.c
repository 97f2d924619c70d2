#include "os/jump_buffer.h"

#include "arch/arch.h"
#include "arch/storage.h"

#include <stdbool.h>

enum { SAMPLES = 8, WORD_BITS = 64, ADDRESS_BITS = 48 };

static INHERITED struct mangling {
    uint64_t secret;
    unsigned rotation;
    bool is_confirmed;
} mangling;

struct sample {
    uint64_t stack, mangled;
};

static uint64_t demangle(struct mangling by, uint64_t word)
{
    return (word >> by.rotation | word << (-by.rotation % WORD_BITS)) ^ by.secret;
}

/* Stands in for a _setjmp() that does not mangle. */
static int save_plainly(struct __jmp_buf_tag *buffer)
{
    buffer->__jmpbuf[ARCH_JUMP_STACK_WORD] = (long)__builtin_dwarf_cfa();
    return 0;
}

/* Calls save_plainly() and then `save` with the same stack pointer, which gives that pointer both
 * plain and mangled. `depth_bytes` makes it differ from sample to sample. */
static __attribute__((noinline)) struct sample take_sample(int (*save)(struct __jmp_buf_tag *),
                                                           unsigned depth_bytes)
{
    int (*const volatile never_inlined)(struct __jmp_buf_tag *) = save_plainly;
    struct __jmp_buf_tag *buffer = __builtin_alloca(sizeof *buffer + depth_bytes);
    struct sample sample;

    never_inlined(buffer);
    sample.stack = (uint64_t)buffer->__jmpbuf[ARCH_JUMP_STACK_WORD];
    buffer->__jmpbuf[ARCH_JUMP_STACK_WORD] = 0;
    save(buffer);
    sample.mangled = (uint64_t)buffer->__jmpbuf[ARCH_JUMP_STACK_WORD];
    return sample;
}

void jump_buffer_probe(int (*save)(struct __jmp_buf_tag *buffer))
{
    struct sample samples[SAMPLES];
    struct mangling guess = {0};

    for (unsigned i = 0; i < SAMPLES; i++)
        samples[i] = take_sample(save, 16U << i);
    /* For each rotation, the first sample gives the secret and the others must agree. */
    for (unsigned rotation = 0; rotation < WORD_BITS && !guess.is_confirmed; rotation++) {
        guess = (struct mangling){.rotation = rotation, .is_confirmed = true};
        guess.secret = demangle(guess, samples[0].mangled) ^ samples[0].stack;
        for (unsigned i = 1; i < SAMPLES; i++)
            guess.is_confirmed &= demangle(guess, samples[i].mangled) == samples[i].stack;
    }
    mangling = guess;
}

uintptr_t jump_buffer_stack(const struct __jmp_buf_tag *buffer)
{
    uint64_t stack = demangle(mangling, (uint64_t)buffer->__jmpbuf[ARCH_JUMP_STACK_WORD]);

    /* A buffer from another library's setjmp() decodes to noise, which has high bits set. */
    return mangling.is_confirmed && stack >> ADDRESS_BITS == 0 ? stack : 0;
}
