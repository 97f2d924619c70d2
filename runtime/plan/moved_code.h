/* The instructions that the jump to a stub replaces, and how the stub runs them instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOVED_BYTES_MAX = 20,
    RELOCATED_BYTES_MAX = 64,
};

struct moved_code {
    uint8_t start; /* Where the jump goes, from the function's address: after endbr64 or bti. */
    uint8_t bytes; /* How many bytes from there on are moved or overwritten. */
    uint8_t original[MOVED_BYTES_MAX];
};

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
