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
    bool trusts_constants; /* Otherwise, one may be the result of an assignment. */
};

struct entry_location {
    struct storage storage;
    bool is_in_frame; /* It is in the stack frame, or among the stack arguments. */
    /* The argument register that the value is computed from, or -1. */
    int source_register;
};

struct entry_location entry_location_find(const struct function_entry *entry, Dwarf_Die *parameter,
                                          const struct type *type);
