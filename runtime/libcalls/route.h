/* The way from one import of one module to its function.
 *
 * Only a PLT entry reads the slot of a call, so the stub's address takes its place, and the route
 * holds what the slot would. The program may read any other slot as a function pointer, so that
 * stays as it is, and the instructions that call through it are changed instead. */
#pragma once

#include "arch/code.h"
#include "modules/imports.h"

enum treatment {
    TREATMENT_NONE,
    TREATMENT_TIMED,
    /* It returns twice or looks at its caller, so its return address must stay. */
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
    /* The event's address and an enum treatment, while `source` holds `judged`. */
    _Atomic uintptr_t callee;
    const void *_Atomic judged;
    void **slot;
    const struct scope *scope; /* Of the importing module. */
    uint32_t symbol;
};

static inline const char *route_stub(const struct route *route)
{
    return route->resume - ARCH_RESUME_OFFSET;
}

/* Whether calls of this name may go through a stub at all. */
bool callee_may_be_routed(const char *name);
/* Finds the function that the route leads to, now that `source` holds `target`, and what to do
 * with its calls. Needs no lock. */
uintptr_t callee_judge(const struct route *route, const void *target, bool is_being_called);

/* Whether the function at `address` calls the compiler's entry hook. */
bool code_is_instrumented(const struct module *module, uintptr_t address, size_t bytes);
/* Sends the calls through the slots of these routes to their stubs. Returns an instruction that it
 * changed, or NULL. */
const void *code_redirect_calls(const struct module *module, const struct route *routes,
                                size_t count, char *veneers);
