/* The places that library calls return to.
 *
 * A site is made for each pair of a return address and a function, and never changes. So a call in
 * progress owns nothing, and no jump, exception, stack switch, fork or end of a thread can leave
 * anything stale. Sites are found and added without a lock. */
#pragma once

#include "libcalls/trampoline.h"

#include <stddef.h>

struct call_site {
    uintptr_t return_address; /* First, for the landing and for unwinders. Never a landing. */
    uintptr_t callee;         /* As in struct route. */
    /* After a tail call, the site of the function that made it, which returns with this one. */
    const struct call_site *outer;
    uint32_t depth; /* How many such there are. */
};

extern struct call_site call_sites[LANDINGS];

/* NULL when there are no more. */
const struct call_site *sites_find(uintptr_t return_address, uintptr_t callee,
                                   const struct call_site *outer);

static inline const void *site_landing(const struct call_site *site)
{
    return libcalls_landings[site - call_sites];
}

/* The site whose landing holds this address, or NULL. */
static inline const struct call_site *site_at(uintptr_t address)
{
    uintptr_t index = (address - (uintptr_t)libcalls_landings) / LANDING_BYTES;

    return index < LANDINGS ? &call_sites[index] : NULL;
}
