/* The instructions that the jump to a stub replaces, and how the stub runs them instead. */
#pragma once

#include "arch/code.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOVED_BYTES_MAX = 20,
    RELOCATED_BYTES_MAX = 64,
    PATCH_START_MAX = 4,
    PATCH_END_MAX = PATCH_START_MAX + 5,
};

#if defined(__x86_64__)
enum { MOVED_INSTRUCTIONS_MAX = 5 };

enum moved_kind {
    MOVED_PLAIN,
    MOVED_RELATIVE, /* It has an operand that is relative to rip. */
    MOVED_BRANCH,
    MOVED_JUMP,
    MOVED_CALL,
    MOVED_RELATIVE_CALL,
    MOVED_INDIRECT_CALL,
};

struct moved_instruction {
    uint8_t kind, bytes;
    uint8_t field; /* The offset of the displacement, or of an indirect call's ModRM byte. */
};
#endif

struct moved_code {
    uint8_t start; /* Where the jump goes, from the function's address: after endbr64 or bti. */
    uint8_t bytes; /* How many bytes from there on are moved or overwritten. */
    uint8_t original[MOVED_BYTES_MAX];
#if defined(__x86_64__)
    uint8_t count;
    struct moved_instruction instructions[MOVED_INSTRUCTIONS_MAX];
#else
    /* An enum signing_key. Unless it is KEY_NONE, the function has signed x30 before the jump. The
     * stub must first authenticate it, and the relocated code signs it again. */
    uint8_t signing_key;
#endif
};

static inline enum signing_key moved_code_signing_key(const struct moved_code *moved
                                                      __attribute__((unused)))
{
#if defined(__x86_64__)
    return KEY_NONE;
#else
    return moved->signing_key;
#endif
}

/* Whether the functions below can be trusted with it, whatever file it came from. */
bool moved_code_is_valid(const struct moved_code *moved);

/* Writes code that does what the moved instructions do, and then goes on in the function, which is
 * at `address` in memory. Needs no decoder. Returns its size, which does not depend on where it is,
 * or 0 if something is out of reach. */
size_t moved_code_relocate(const struct moved_code *moved, uintptr_t address,
                           char to[RELOCATED_BYTES_MAX]);

/* Where the function would be, had nothing been moved. */
struct original_place {
    uint32_t offset;       /* From the function's address. */
    uint32_t pushed_bytes; /* How much lower the stack pointer is than it would be there. */
};

/* For a thread that is about to run the instruction at `offset` in the relocated code. */
struct original_place moved_code_original_place(const struct moved_code *moved, size_t offset);
/* Whether the relocated code makes a call by writing a return address. */
bool moved_code_has_call(const struct moved_code *moved);
