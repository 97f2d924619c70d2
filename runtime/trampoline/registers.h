/* Reads the registers that a trampoline has saved. The assembly files have the layouts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct saved_registers {
    const uint64_t *saved; /* The bottom of the trampoline's frame. */
    const uint64_t *stack; /* Its top: the caller's stack pointer. */
    bool has_returned;
};

#if defined(__x86_64__)

enum { REGISTER_STACK_POINTER = 7 };

/* By DWARF's number. Returns false for a register that is not saved. */
static inline bool registers_read(struct saved_registers registers, uint64_t number,
                                  uint64_t *value)
{
    enum { RAX = 0, FIRST_VECTOR = 17, VECTORS = 16, INTEGERS = 2 * VECTORS };
    static const uint8_t words[] = {
        [1] = INTEGERS + 1, [2] = INTEGERS,     [4] = INTEGERS + 2,  [5] = INTEGERS + 3,
        [8] = INTEGERS + 4, [9] = INTEGERS + 5, [10] = INTEGERS + 6, [11] = INTEGERS + 7};

    if (number < sizeof words && words[number] != 0)
        *value = registers.saved[words[number]];
    else if (number == RAX)
        *value = registers.stack[-2];
    else if (number == REGISTER_STACK_POINTER)
        *value = (uintptr_t)(registers.stack - !registers.has_returned);
    else if (number - FIRST_VECTOR < VECTORS)
        *value = registers.saved[2 * (number - FIRST_VECTOR)];
    else
        return false;
    return true;
}

#else

enum { REGISTER_STACK_POINTER = 31 };

static inline bool registers_read(struct saved_registers registers, uint64_t number,
                                  uint64_t *value)
{
    enum { INTEGERS = 16, FRAME_WORDS = 20, FIRST_VECTOR = 64, VECTORS = 32 };
    const uint64_t *frame = registers.stack - FRAME_WORDS;
    /* Scalable vectors follow the predicates, which take the room of two. */
    uint64_t skipped = frame - registers.saved == 2 * VECTORS ? 0 : 2;
    uint64_t vector_words = (uint64_t)(frame - registers.saved) / (skipped + VECTORS);

    if (number < INTEGERS)
        *value = frame[2 + number];
    else if (number == REGISTER_STACK_POINTER)
        *value = (uintptr_t)registers.stack;
    else if (number - FIRST_VECTOR < VECTORS)
        *value = registers.saved[(skipped + number - FIRST_VECTOR) * vector_words];
    else
        return false;
    return true;
}

#endif
