/* A route leads the calls of one import of one module through the trampoline to the function.
 *
 * An import has a slot in the GOT, of one of two kinds:
 * - A PLT slot is read only by its PLT entry. We write the address of the route's stub there, and
 *   the route's `target` holds what the slot held.
 * - The program may read any other slot as a function pointer, and compare it. So that slot is left
 *   alone, and the instructions that call through it are patched instead. */
#pragma once

#include "arch/code.h"
#include "modules/imports.h"

enum treatment {
    TREATMENT_NONE,
    TREATMENT_TIMED,
    /* The function returns twice or looks at its caller, so its return address cannot be replaced.
     */
    TREATMENT_COUNTED,
    TREATMENT_MASK = 3,
};

struct route {
    /* Where the stub goes: the trampoline, or `resume` if there is nothing to record. */
    const void *_Atomic entry;
    void **source; /* Holds the address to call: `target`, or the slot of a pointer. */
    void *target;
    const void *unbound; /* What `target` is until the loader binds it. */
    const char *resume;  /* The second half of the stub. */
    /* The event's address plus an enum treatment. Valid while `source` holds `resolved_target`. */
    _Atomic uintptr_t callee;
    const void *_Atomic resolved_target;
    void **slot;
    const struct scope *scope; /* Of the importing module. */
    uint32_t symbol;
};

static inline const char *route_stub(const struct route *route)
{
    return route->resume - ARCH_RESUME_OFFSET;
}
