/* The places that timed calls return to.
 *
 * A site is made for each pair of a return address and a function, and never changes. So a call in
 * progress owns nothing, and no jump, exception, stack switch, fork or end of a thread can leave
 * anything stale. Sites are found and added without a lock. */
#pragma once

#include "common/format/patch.h"
#include "os/hash_table.h"
#include "trampoline/trampoline.h"

struct call_site {
    uintptr_t return_address; /* First, for the landing and for unwinders. Never a landing. */
    uintptr_t callee;         /* The address in its events. */
    /* After a tail call, the site of the function that made it, which returns with this one. */
    const struct call_site *outer;
    uint8_t depth;    /* How many such there are. */
    bool has_capture; /* Its values are recorded. */
    bool is_refused;  /* Its landing is not to be used: see patch/return_address.h. */
    bool ends_signal; /* For unwinders: see arch_ends_signal(). */
    /* The function's number in thread/counters.h, or 0. With `has_capture`, it is instead the
     * signed distance from the callee to a pointer to its struct capture. */
    uint32_t number;
};

extern struct call_site dwell_call_sites[LANDINGS] __attribute__((visibility("hidden")));
extern struct hash_table sites_by_key;

/* Once, at the start, so that the memory of unused landings is neither committed nor locked. */
void sites_reserve(void);
/* Call it before the first stub is written. Returns why it failed, or DWELL_PATCH_NONE. */
enum dwell_patch_reason sites_prepare(void);

static inline uint64_t site_hash(const struct call_site *key)
{
    return key->return_address ^ key->callee << 8 ^ (uintptr_t)key->outer << 16;
}

static inline const struct call_site *sites_find(const struct call_site *key)
{
    FOR_EACH_CANDIDATE (number, &sites_by_key, site_hash(key)) {
        const struct call_site *site = &dwell_call_sites[number - 1];

        /* Were the two small fields compared in a row, GCC would put the key in memory. */
        if (likely(site->return_address == key->return_address && site->number == key->number &&
                   site->callee == key->callee && site->has_capture == key->has_capture &&
                   site->outer == key->outer))
            return site;
    }
    return NULL;
}

/* NULL when there are no more. */
const struct call_site *sites_add(const struct call_site *key);

/* Whether the site's memory can be read. One that was found from an arbitrary word may not be. */
bool site_is_readable(const struct call_site *site);

static inline const void *site_landing(const struct call_site *site)
{
    return dwell_landings[site - dwell_call_sites];
}

/* The site whose landing holds this address, or NULL. */
static inline const struct call_site *site_at(uintptr_t address)
{
    uintptr_t index = (address - (uintptr_t)dwell_landings) / LANDING_BYTES;

    return index < LANDINGS ? &dwell_call_sites[index] : NULL;
}

/* Whether a frame at this address exists only because a call is being timed. */
static inline bool sites_hold_frame(uintptr_t address)
{
    return address - (uintptr_t)dwell_landings < sizeof dwell_landings + sizeof dwell_call_sites;
}
