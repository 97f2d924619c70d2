/* The calling conventions of the System V ABI for x86-64, and of the AAPCS64. */
#pragma once

#include "values/storage.h"
#include "values/type.h"

struct convention;

/* How far the arguments of one call have been laid out. */
struct call_layout {
    const struct convention *convention;
    unsigned integers, floats; /* The registers that are taken. */
    uint64_t stack_bytes;
    bool is_lost;       /* An argument's way is not known, so neither is any that follows. */
    bool is_stack_lost; /* The same, for those on the stack alone. */
};

/* For an ELF header's e_machine. It is NULL for any other processor. */
const struct convention *convention_find(unsigned machine);
/* Both take a DWARF register number. */
bool convention_passes_in(const struct convention *convention, uint64_t number);
bool convention_is_stack_pointer(const struct convention *convention, uint64_t number);
/* The address of the first stack argument, at a function's entry. It is also DWARF's CFA. */
struct dwell_place convention_stack_arguments(const struct convention *convention);

/* Returns where the result is after the call. That comes first, since it may take an argument. */
struct storage call_layout_begin(struct call_layout *layout, const struct convention *convention,
                                 struct type result);
struct storage call_layout_add(struct call_layout *layout, struct type parameter);
