/* What happens when a stub sends a call to the runtime. */
#include "trampoline/calls.h"
#include "arch/code.h"
#include "patch/function.h"
#include "patch/return_address.h"
#include "record/counting.h"

static __attribute__((noinline)) uint32_t give_number(struct patched_function *function)
{
    uint32_t none = 0, number = counters_take_number();

    if (!__atomic_compare_exchange_n(&function->number, &none, number, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return none;
    /* Any thread may see this late, and then only comes here once more. */
    atomic_store_explicit(function->countdown_offset, number * sizeof *own_countdowns,
                          memory_order_relaxed);
    return number;
}

/* Generated code gets no site, since it comes and goes and would use them all up. */
static __attribute__((noinline)) const struct call_site *add_site(struct call_site key)
{
    enum return_address_kind kind =
        key.outer ? RETURN_ADDRESS_REPLACEABLE : return_address_classify(key.return_address);

    key.is_refused = kind != RETURN_ADDRESS_REPLACEABLE;
    return kind == RETURN_ADDRESS_GENERATED ? NULL : sites_add(&key);
}

struct call_target patch_enter(struct patched_function *function, uintptr_t *return_address,
                               uintptr_t stack)
{
    struct call_target next = {function->stub + ARCH_PATCH_RESUME_OFFSET, NULL};
    uint32_t number = __atomic_load_n(&function->number, __ATOMIC_RELAXED);
    const struct call_site *site = NULL;

    if (unlikely(number == 0 && function->treatment != PATCH_ALWAYS_TIMED))
        number = give_number(function);
    /* A thread that can get no counters must not ask at each call, which takes system calls. */
    if (unlikely(!own_writer->counters) &&
        (own_writer->cannot_count || current_mode() == HOOKS_STOPPED))
        number = 0;
    if (unlikely(function->treatment == PATCH_ONLY_COUNTED)) {
        calls_restore_return_address(return_address, stack);
    } else {
        struct call_site key = calls_site_key(function->address, number, *return_address);

        if (unlikely(!(site = sites_find(&key))))
            site = add_site(key);
    }
    if (unlikely(!site || site->is_refused)) {
        counting_add_call(number, function->address);
    } else if (!counting_takes_call(number, function->address, calls_event_stack(stack))) {
        next.landing = calls_enter(site, *return_address, stack);
        counting_note_entry(number, calls_event_stack(stack));
    }
    return next;
}
