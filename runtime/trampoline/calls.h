/* Records the calls that come through a trampoline, and their returns through a landing.
 * `return_address` is the word on the stack, which is a landing after a tail call. */
#pragma once

#include "plan/cfi.h"
#include "process/settings.h"
#include "record/hooks.h"
#include "trampoline/sites.h"

/* Functions that tail-call each other can do so for ever, and every chain needs a site. So in a
 * chain of this many tail calls, the next takes the place of the last. */
enum { TAIL_CALLS_MAX = 3 };

/* What the call's site must hold. */
static inline struct call_site calls_site_key(uintptr_t callee, uint32_t number,
                                              uintptr_t return_address)
{
    const struct call_site *outer = site_at(return_address);

    if (likely(!outer))
        return (struct call_site){return_address, callee, .number = number};
    if (outer->depth == TAIL_CALLS_MAX)
        outer = outer->outer;
    return (struct call_site){outer->return_address, callee, outer, outer->depth + 1,
                              .number = number};
}

/* The stack address of such a call's events: below the caller's frame, and not below the callee's,
 * so that the encoder nests the call between the two. */
static inline uintptr_t calls_event_stack(uintptr_t caller_stack)
{
    return (caller_stack & ~(uintptr_t)15) - 16;
}

/* The return address that tags such a call's events. On x86-64, a caller that has no frame can lie
 * within the same 16 bytes of stack as its callee. The callee then takes the caller's tag, as if it
 * were inlined, since the encoder would otherwise doubt that the two nest. */
static inline uintptr_t calls_event_caller(uintptr_t return_address, uintptr_t stack)
{
    enum { PAGE_BYTES_MIN = 4096 };
    /* A fiber's stack may end with a page, just above its first return address. */
    const struct call_site *frameless =
        CFI_CALL_BYTES > 0 && stack % 16 == 0 && stack % PAGE_BYTES_MIN != 0
            ? site_at(*(const uintptr_t *)stack)
            : NULL;

    return unlikely(frameless && !(settings.features & DWELL_FEATURE_CALL_SITES) &&
                    site_is_readable(frameless))
               ? frameless->return_address
               : return_address;
}

/* Ends the calls of `site` and its outer sites, up to `survivor`. */
void calls_end(const struct call_site *site, const struct call_site *survivor, uintptr_t stack);
uintptr_t calls_real_return_address(uintptr_t address);
/* `site` is 0 for hooks_enter(). */
void calls_enter_keeping_vectors(uintptr_t callee, uintptr_t caller, uintptr_t stack,
                                 uintptr_t hook, uintptr_t site);

static inline void calls_record_entry(uintptr_t callee, uintptr_t caller, uintptr_t stack)
{
    caller = calls_event_caller(caller, stack);
    if (unlikely(settings.features & DWELL_FEATURE_UNWIND))
        calls_enter_keeping_vectors(callee, caller, calls_event_stack(stack), callee, 0);
    else
        hooks_enter(callee, caller, calls_event_stack(stack), callee);
}

static inline void calls_record_exit(uintptr_t callee, uintptr_t caller, uintptr_t stack)
{
    hooks_exit(callee, calls_event_caller(caller, stack), calls_event_stack(stack));
}

/* Records the entry, and returns the landing. */
static inline const void *calls_enter(const struct call_site *site, uintptr_t return_address,
                                      uintptr_t stack)
{
    if (unlikely(site->outer))
        calls_end(site_at(return_address), site->outer, stack);
    calls_record_entry(site->callee, site->return_address, stack);
    return site_landing(site);
}

/* For a function that must see its real return address: ends the calls that tail-called it. */
static inline void calls_restore_return_address(uintptr_t *return_address, uintptr_t stack)
{
    const struct call_site *outer = site_at(*return_address);

    if (outer) {
        *return_address = outer->return_address;
        calls_end(outer, NULL, stack);
    }
}
