/* Decides whether a landing may take the place of a return address.
 *
 * Code that a program has generated, or that has no unwind table, may belong to a runtime that
 * walks the stack in its own way. V8's built-in functions are such code, in the middle of node's
 * own. A landing's address would mislead it. */
#pragma once

#include <stdint.h>

enum return_address_kind {
    RETURN_ADDRESS_REPLACEABLE,
    RETURN_ADDRESS_UNDESCRIBED, /* It lies in a module, but no unwind table covers it. */
    RETURN_ADDRESS_GENERATED,   /* It lies in no module. */
};

/* Needs no lock. */
enum return_address_kind return_address_classify(uintptr_t address);
