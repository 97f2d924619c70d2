/* What happens when a stub sends a call to the runtime. */
#include "trampoline/calls.h"
#include "arch/code.h"
#include "patch/function.h"
#include "patch/return_address.h"
#include "record/counting.h"
#include "trampoline/values.h"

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

/* Generated code gets no site, since it comes and goes and would use them all up. The key comes in
 * parts, so that find_site() can keep it in registers. */
static __attribute__((noinline)) const struct call_site *add_site(uintptr_t return_address,
                                                                  uintptr_t callee,
                                                                  const struct call_site *outer,
                                                                  bool has_capture, uint32_t number)
{
    struct call_site key = {return_address, callee,          outer, outer ? outer->depth + 1 : 0,
                            has_capture,    .number = number};
    enum return_address_kind kind =
        key.outer ? RETURN_ADDRESS_REPLACEABLE : return_address_classify(key.return_address);

    key.is_refused = kind != RETURN_ADDRESS_REPLACEABLE;
    return kind == RETURN_ADDRESS_GENERATED ? NULL : sites_add(&key);
}

/* The function that called this one may be only counted, so the entry always says where it was. */
static inline void record_entry(const struct patched_function *function,
                                const struct call_site *site, uintptr_t stack)
{
    uintptr_t caller = calls_event_caller(site->return_address, stack);
    uintptr_t hook =
        unlikely(site->outer) ? site->outer->callee | DWELL_HOOK_TAIL_CALLED : site->callee;

    hook |= function->jumps_out * DWELL_HOOK_JUMPS_OUT;
    if (unlikely(settings.features & DWELL_FEATURE_UNWIND))
        calls_enter_keeping_vectors(site->callee, caller, calls_event_stack(stack), hook,
                                    site->return_address);
    else
        hooks_enter_from(site->callee, caller, calls_event_stack(stack), hook,
                         site->return_address);
}

/* NULL if the return address must stay. */
static inline const struct call_site *find_site(struct call_site key)
{
    const struct call_site *site = sites_find(&key);

    if (unlikely(!site))
        site = add_site(key.return_address, key.callee, key.outer, key.has_capture, key.number);
    return likely(site && !site->is_refused) ? site : NULL;
}

/* Returns the landing, or NULL. */
static __attribute__((noinline)) const void *
enter_with_values(const struct patched_function *function, uintptr_t return_address,
                  uintptr_t stack, const uint64_t *saved)
{
    const struct capture *capture = function->capture;
    /* The function's state lies beside its stub, and so within 2 GB. */
    struct call_site key = calls_site_key(
        function->address, (uint32_t)((uintptr_t)&function->capture - function->address),
        return_address);
    const struct call_site *site;

    key.has_capture = true;
    site = !capture->has_hooks || capture->has_return_value ? find_site(key) : NULL;
    if (!site && !capture->has_hooks) {
        counting_add_call(0, function->address);
        return NULL;
    }
    if (site && site->outer)
        calls_end(site_at(return_address), site->outer, stack);
    values_record_arguments(capture, saved, stack);
    if (!capture->has_hooks)
        record_entry(function, site, stack);
    return site ? site_landing(site) : NULL;
}

struct call_target patch_enter(struct patched_function *function, uintptr_t *return_address,
                               uintptr_t stack, const uint64_t *saved)
{
    struct call_target next = {function->stub + ARCH_PATCH_RESUME_OFFSET, NULL};
    uint32_t number = __atomic_load_n(&function->number, __ATOMIC_RELAXED);
    const struct call_site *site = NULL;

    if (unlikely(function->capture)) {
        next.landing = enter_with_values(function, *return_address, stack, saved);
        return next;
    }
    if (unlikely(number == 0 && function->treatment != PATCH_ALWAYS_TIMED))
        number = give_number(function);
    /* A thread that can get no counters must not ask at each call, which takes system calls. */
    if (unlikely(!own_writer->counters) &&
        (own_writer->cannot_count || current_mode() == HOOKS_STOPPED))
        number = 0;
    if (unlikely(function->treatment == PATCH_ONLY_COUNTED))
        calls_restore_return_address(return_address, stack);
    else
        site = find_site(calls_site_key(function->address, number, *return_address));
    if (unlikely(!site)) {
        counting_add_call(number, function->address);
    } else if (!counting_takes_call(number, function->address, calls_event_stack(stack))) {
        if (unlikely(site->outer))
            calls_end(site_at(*return_address), site->outer, stack);
        record_entry(function, site, stack);
        next.landing = site_landing(site);
        counting_note_entry(number, calls_event_stack(stack));
    }
    return next;
}
