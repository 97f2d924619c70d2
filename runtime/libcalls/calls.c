/* What happens at each library call. */
#include "trampoline/calls.h"
#include "filter/cache.h"
#include "libcalls/callee.h"
#include "libcalls/libcalls.h"
#include "libcalls/route.h"

static __attribute__((noinline)) uintptr_t resolve(struct route *route, const void *target)
{
    uintptr_t callee = callee_resolve(route, target, true);

    atomic_store_explicit(&route->callee, callee, memory_order_relaxed);
    /* Pairs with the acquire in libcalls_enter(). */
    atomic_store_explicit(&route->resolved_target, target, memory_order_release);
    if (callee == TREATMENT_NONE && target != route->unbound)
        atomic_store_explicit(&route->entry, route->resume, memory_order_relaxed);
    return callee;
}

/* Records a call whose return cannot be seen, as one that takes no time. */
static __attribute__((noinline)) void count(uintptr_t address, uintptr_t *return_address,
                                            uintptr_t stack)
{
    calls_restore_return_address(return_address, stack);
    calls_record_entry(address, *return_address, stack);
    calls_record_exit(address, *return_address, stack);
}

struct call_target libcalls_enter(struct route *route, uintptr_t *return_address, uintptr_t stack)
{
    const void *target = __atomic_load_n(route->source, __ATOMIC_RELAXED);
    /* Pairs with the release in resolve(). */
    uintptr_t callee =
        likely(atomic_load_explicit(&route->resolved_target, memory_order_acquire) == target)
            ? atomic_load_explicit(&route->callee, memory_order_relaxed)
            : resolve(route, target);
    struct call_site key = calls_site_key(callee & ~(uintptr_t)TREATMENT_MASK, 0, *return_address);
    struct call_target next = {target == route->unbound ? route->resume : target, NULL};
    const struct call_site *site;

    if (likely((callee & TREATMENT_MASK) == TREATMENT_TIMED &&
               ((site = sites_find(&key)) || (site = sites_add(&key)))))
        next.landing = calls_enter(site, *return_address, stack);
    else if (callee != TREATMENT_NONE)
        count(key.callee, return_address, stack);
    return next;
}

static void empty_function(void)
{
}

void libcalls_call_empty_function(void)
{
    static const ElfW(Sym) symbol;
    static INHERITED struct route route = {.entry = trampoline_of_libcalls,
                                           .source = &route.target,
                                           .target = (void *)empty_function,
                                           .resolved_target = (void *)empty_function};

    if (atomic_load_explicit(&route.callee, memory_order_relaxed) == 0)
        route.callee = (uintptr_t)&symbol | TREATMENT_TIMED;
    if (filter_cache)
        filter_cache_set((uintptr_t)&symbol, ACTION_TIME);
    trampoline_call_route(&route);
}
