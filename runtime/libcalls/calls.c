/* What happens at each library call and return. */
#include "arch/code.h"
#include "filter/cache.h"
#include "libcalls/callee.h"
#include "libcalls/libcalls.h"
#include "libcalls/route.h"
#include "libcalls/sites.h"
#include "libcalls/trampoline.h"
#include "modules/dynamic.h"
#include "process/settings.h"
#include "record/hooks.h"

/* A longer chain of tail calls is cut, since it may be an endless loop. */
enum { TAIL_CALLS_MAX = 8 };

static uintptr_t event_address(uintptr_t callee)
{
    return callee & ~(uintptr_t)TREATMENT_MASK;
}

/* The stack address of a library call's events: below the caller's frame, and not below the
 * callee's, so that the encoder nests the call between the two. */
static uintptr_t event_stack(uintptr_t caller_stack)
{
    return (caller_stack & ~(uintptr_t)15) - 16;
}

/* libunwind calls libc, whose string functions clear the upper halves of vector registers.
 * Those may hold arguments of the call. */
static __attribute__((noinline)) void enter_keeping_vectors(uintptr_t address, uintptr_t caller,
                                                            uintptr_t stack)
{
    struct wide_vectors saved;

    arch_save_wide_vectors(&saved);
    hooks_enter(address, caller, stack, address);
    arch_restore_wide_vectors(&saved);
}

static inline void enter(uintptr_t callee, uintptr_t caller, uintptr_t stack)
{
    if (unlikely(settings.features & DWELL_FEATURE_UNWIND))
        enter_keeping_vectors(event_address(callee), caller, event_stack(stack));
    else
        hooks_enter(event_address(callee), caller, event_stack(stack), event_address(callee));
}

void libcalls_exit(const struct call_site *site, uintptr_t stack)
{
    for (; site; site = site->outer)
        hooks_exit(event_address(site->callee), site->return_address, event_stack(stack));
}

static uintptr_t find_callee(struct route *route, const void *target)
{
    uintptr_t callee;

    /* Pairs with the release at the end of this function. */
    if (atomic_load_explicit(&route->resolved_target, memory_order_acquire) == target)
        return atomic_load_explicit(&route->callee, memory_order_relaxed);
    callee = callee_resolve(route, target, true);
    atomic_store_explicit(&route->callee, callee, memory_order_relaxed);
    /* Pairs with the acquires above and in libcalls_enter(). */
    atomic_store_explicit(&route->resolved_target, target, memory_order_release);
    if (callee == TREATMENT_NONE && target != route->unbound)
        atomic_store_explicit(&route->entry, route->resume, memory_order_relaxed);
    return callee;
}

static __attribute__((noinline)) const void *
enter_any_call(struct route *route, const void *target, uintptr_t *return_address, uintptr_t stack)
{
    uintptr_t callee = find_callee(route, target);
    enum treatment treatment = callee & TREATMENT_MASK;
    const struct call_site *outer = site_at(*return_address);
    const struct call_site *site = NULL;
    uintptr_t caller = outer ? outer->return_address : *return_address;

    if (treatment == TREATMENT_NONE)
        return NULL;
    if (outer && (treatment != TREATMENT_TIMED || outer->depth == TAIL_CALLS_MAX)) {
        *return_address = caller;
        libcalls_exit(outer, stack);
        outer = NULL;
    }
    if (treatment == TREATMENT_TIMED)
        site = sites_find(caller, callee, outer);
    enter(callee, caller, stack);
    if (!site)
        hooks_exit(event_address(callee), caller, event_stack(stack));
    return site ? site_landing(site) : NULL;
}

struct call_target libcalls_enter(struct route *route, uintptr_t *return_address, uintptr_t stack)
{
    const void *target = __atomic_load_n(route->source, __ATOMIC_RELAXED);
    /* Pairs with the release in find_callee(). */
    bool is_resolved =
        atomic_load_explicit(&route->resolved_target, memory_order_acquire) == target;
    uintptr_t callee = atomic_load_explicit(&route->callee, memory_order_relaxed);
    struct call_target next = {target == route->unbound ? route->resume : target, NULL};
    const struct call_site *site;

    if (likely(is_resolved && (callee & TREATMENT_MASK) == TREATMENT_TIMED &&
               !site_at(*return_address) && (site = sites_find(*return_address, callee, NULL)))) {
        enter(callee, *return_address, stack);
        next.landing = site_landing(site);
    } else {
        next.landing = enter_any_call(route, target, return_address, stack);
    }
    return next;
}

static void empty_function(void)
{
}

void libcalls_call_empty_function(void)
{
    static const ElfW(Sym) symbol;
    static INHERITED struct route route = {.entry = libcalls_trampoline,
                                           .source = &route.target,
                                           .target = (void *)empty_function,
                                           .resolved_target = (void *)empty_function};

    if (atomic_load_explicit(&route.callee, memory_order_relaxed) == 0)
        route.callee = (uintptr_t)&symbol | TREATMENT_TIMED;
    if (filter_cache)
        filter_cache_set((uintptr_t)&symbol, ACTION_TIME);
    libcalls_call_route(&route);
}
