/* The few classes of AArch64 instructions that depend on their own address. */
#pragma once

#include "arch/code.h"

#define A64_PACIASP 0xd503233fU
#define A64_PACIBSP 0xd503237fU

enum { A64_BYTES = 4, A64_SP = 31 };

enum a64_kind {
    A64_IS_PLAIN,
    A64_IS_JUMP,
    A64_IS_CALL,
    A64_IS_BRANCH, /* b.cond, cbz and cbnz */
    A64_IS_TEST,   /* tbz and tbnz */
    A64_IS_ADDRESS,
    A64_IS_PAGE,
    A64_IS_LITERAL,
    A64_IS_INDIRECT_JUMP, /* Or a return. */
    /* The kernel or a signal handler would see where it is. Also a branch that is not known here.
     */
    A64_IS_TRAP,
};

static inline enum a64_kind a64_kind_of(uint32_t word)
{
    if ((word & A64_CONTROL_MASK) != A64_CONTROL) {
        if ((word & 0x1f000000) == 0x10000000)
            return word >> 31 ? A64_IS_PAGE : A64_IS_ADDRESS;
        if ((word & 0x3b000000) == 0x18000000)
            return word >> 24 == 0xdc ? A64_IS_TRAP : A64_IS_LITERAL;
        return word >> 16 == 0 ? A64_IS_TRAP : A64_IS_PLAIN;
    }
    if ((word & 0x7c000000) == A64_B)
        return word >> 31 ? A64_IS_CALL : A64_IS_JUMP;
    if ((word & 0x7c000000) == 0x34000000)
        return word >> 25 & 1 ? A64_IS_TEST : A64_IS_BRANCH;
    if (word >> 24 == 0x54)
        return A64_IS_BRANCH;
    if (word >> 25 == A64_BR >> 25)
        return (word >> 21 & 7) == 1 ? A64_IS_CALL : A64_IS_INDIRECT_JUMP;
    return word >> 24 == 0xd5 ? A64_IS_PLAIN : A64_IS_TRAP;
}

/* The register in the lowest bits, which most instructions write. */
static inline unsigned a64_target(uint32_t word)
{
    return word & (A64_REGISTERS - 1);
}

static inline uint64_t a64_signed(uint32_t word, unsigned lowest_bit, unsigned bits)
{
    return (uint64_t)((int32_t)(word << (32 - lowest_bit - bits)) >> (32 - bits));
}

/* What the instruction at `address` refers to, if it is of a kind that does. */
static inline uint64_t a64_destination(uint32_t word, uint64_t address)
{
    switch (a64_kind_of(word)) {
    case A64_IS_JUMP:
        return address + a64_signed(word, 0, 26) * A64_BYTES;
    case A64_IS_TEST:
        return address + a64_signed(word, 5, 14) * A64_BYTES;
    case A64_IS_ADDRESS:
        return address + (a64_signed(word, 5, 19) << 2 | (word >> 29 & 3));
    case A64_IS_PAGE:
        return ((address >> 12) + (a64_signed(word, 5, 19) << 2 | (word >> 29 & 3))) << 12;
    default:
        return address + a64_signed(word, 5, 19) * A64_BYTES;
    }
}
