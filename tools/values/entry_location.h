/* What DWARF says about a parameter at the first instruction of its function.
 *
 * A location describes the variable, not the argument. One that is meant for the whole function may
 * hold only after the prologue, and one at the entry may already reflect an assignment that needed
 * no instruction. So only what a caller can have filled is accepted: an argument register, a stack
 * argument or a constant. */
#pragma once

#include "values/convention.h"

struct function_entry {
    const struct convention *convention;
    Dwarf_Die subprogram;
    uint64_t address;
    /* GCC lists the state before any statement, even if it lasts for no instruction. LLVM does not,
     * so its constants may be the results of assignments. */
    bool is_gcc;
};

struct entry_location {
    struct storage storage;
    bool exists;      /* There is one at the entry, though `storage` may not have it. */
    bool is_in_frame; /* It is in the stack frame, or among the stack arguments. */
    bool is_ever_known;
    /* The argument register that the value is computed from, or -1. */
    int source_register;
};

struct entry_location entry_location_find(const struct function_entry *entry, Dwarf_Die *parameter,
                                          const struct type *type);
