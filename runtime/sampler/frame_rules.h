/* Says how to get from the frame at an address to its caller's, by the module's .eh_frame.
 *
 * It takes no lock, so it is safe wherever a signal finds the program. The module must stay loaded
 * meanwhile, as it does while the calling thread has a frame there. */
#pragma once

#include "plan/cfi.h"

struct frame_rule {
    struct cfi_row row; /* Its CFA is CFI_UNKNOWN if the stack cannot be followed from here. */
    uintptr_t function; /* Where that starts, or 0 if it is not known. */
    uintptr_t name;     /* The address that names it, if its own does not. */
    bool is_in_runtime, is_patched;
};

struct frame_rule frame_rules_find(uintptr_t address);
