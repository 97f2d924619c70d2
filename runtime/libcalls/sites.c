#include "libcalls/sites.h"

#include "os/os.h"
#include "process/message.h"

#include <assert.h>

enum { BUCKET_BITS = 13 };

static_assert(sizeof(struct call_site) == CALL_SITE_BYTES, "the landings rely on it");

INHERITED struct call_site call_sites[LANDINGS];
static INHERITED _Atomic uint32_t buckets[1 << BUCKET_BITS];
static INHERITED _Atomic uint32_t used;

static const struct call_site *run_out(void)
{
    static INHERITED _Atomic bool has_spoken;

    if (!atomic_load_explicit(&has_spoken, memory_order_relaxed) &&
        !atomic_exchange(&has_spoken, true))
        message_say("library calls are made from too many places; those from new ones are counted "
                    "but not timed. Narrow them with --libcalls-only.",
                    NULL);
    return NULL;
}

/* Two threads may both add one site, which does no harm. */
static __attribute__((noinline)) const struct call_site *add(_Atomic uint32_t *bucket,
                                                             uintptr_t return_address,
                                                             uintptr_t callee,
                                                             const struct call_site *outer)
{
    uint32_t index = atomic_load_explicit(&used, memory_order_relaxed);
    struct call_site *site;

    if (index < LANDINGS)
        index = atomic_fetch_add_explicit(&used, 1, memory_order_relaxed);
    if (index >= LANDINGS)
        return run_out();
    site = &call_sites[index];
    *site = (struct call_site){return_address, callee, outer, outer ? outer->depth + 1 : 0, 0};
    /* Publishes the site. Pairs with the acquire in sites_find(). */
    while (!atomic_compare_exchange_weak_explicit(bucket, &site->next, index + 1,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return site;
}

const struct call_site *sites_find(uintptr_t return_address, uintptr_t callee,
                                   const struct call_site *outer)
{
    _Atomic uint32_t *bucket =
        &buckets[(return_address ^ callee << 8) * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];

    /* Pairs with the release in add(). */
    for (uint32_t next = atomic_load_explicit(bucket, memory_order_acquire); likely(next != 0);) {
        const struct call_site *site = &call_sites[next - 1];

        if (likely(site->return_address == return_address && site->callee == callee &&
                   site->outer == outer))
            return site;
        next = site->next;
    }
    return add(bucket, return_address, callee, outer);
}
