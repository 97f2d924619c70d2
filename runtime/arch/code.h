/* Reading and writing machine code. Each processor's header defines:
 *
 *   arch_write_landing()   a landing, as trampoline/trampoline.h describes it
 *   arch_ends_signal()     whether the eight bytes at a return address are the return from a signal
 *                          that unwinders know by its instructions, for want of an unwind table
 *
 * For patched functions:
 *
 *   arch_write_patch_start(), arch_write_patch_end()
 *                          the code of a stub before and after the moved instructions. The first is
 *                          ARCH_PATCH_RESUME_OFFSET bytes long, and the second ARCH_PATCH_END_BYTES
 *   arch_patch_pushed_bytes() how far either has lowered the stack pointer, at an offset in it
 *   arch_write_jump()      the jump from a function to its stub
 *   arch_jump_at_entry()   where the jump at the start of a function leads, or 0
 *   arch_far_branch()      where a call or jump of ARCH_JUMP_BYTES leads, or 0
 *   arch_aim_far_branch()  changes that
 *   arch_has_shadow_stack()
 *   arch_may_follow_call() whether the ARCH_CALL_BYTES_MAX before an address may end in a call
 *   ARCH_DWARF_STACK, ARCH_DWARF_RETURN  the unwinder's columns for a stub's frame
 *
 * For --libcalls:
 *
 *   ARCH_STUB_BYTES, ARCH_RESUME_OFFSET
 *   arch_write_stub()      a stub passes its route to the route's first word. Its second half sets
 *                          the registers as a PLT entry does, and jumps through `target`
 *   arch_find_slot_uses()  finds the instructions that may call through a word of the GOT
 *   arch_direct_call()     where the instruction at an address calls, or 0
 *   arch_redirect_use()    makes one of those uses go to a stub. It gets ARCH_VENEER_BYTES for each
 *                          slot, and all must lie within ARCH_REACH_BYTES of the code
 *   arch_keeps_convention() whether the trampoline keeps all the registers that a function needs
 *   arch_save_wide_vectors(), arch_restore_wide_vectors()
 *                          what the trampoline leaves out, for when the runtime calls libc */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    uintptr_t start, end;
};

static inline bool span_holds(struct span span, uintptr_t address, size_t bytes)
{
    return address >= span.start && address <= span.end && bytes <= span.end - address;
}

struct slot_use {
    uintptr_t instruction;
    void **slot;
};

struct slot_search {
    struct span code, slots;
    /* Returns false to end the search. */
    bool (*take)(struct slot_use use, void *data);
    void *data;
    struct span stubs; /* Of the module's patched functions, if it has any. */
};

/* The key with which a function has signed its return address, before the jump to its stub. */
enum signing_key { KEY_NONE, KEY_A, KEY_B };

/* What a patched function's stub refers to. */
struct patch_operands {
    const void *countdown_offset; /* Of 32 bits. */
    const void *own_countdowns;   /* The thread-local variable itself. */
    const void *function;
    const void *trampoline; /* A word within reach that holds its address. */
    enum signing_key signing_key;
};

#if defined(__x86_64__)
#include "arch/x86_64_code.h"
#else
#include "arch/aarch64_code.h"
#endif
