#include "trampoline/calls.h"

#include "arch/code.h"
#include "record/counting.h"
#include "trampoline/values.h"

/* libunwind calls libc, whose string functions clear the upper halves of vector registers.
 * Those may hold arguments of the call. */
void calls_enter_keeping_vectors(uintptr_t callee, uintptr_t caller, uintptr_t stack,
                                 uintptr_t hook, uintptr_t site)
{
    struct wide_vectors saved;

    arch_save_wide_vectors(&saved);
    if (site)
        hooks_enter_from(callee, caller, stack, hook, site);
    else
        hooks_enter(callee, caller, stack, hook);
    arch_restore_wide_vectors(&saved);
}

static __attribute__((noinline)) void end_with_values(const struct call_site *site, uintptr_t stack,
                                                      const uint64_t *saved)
{
    const struct capture *capture =
        *(const struct capture *const *)(site->callee + (uintptr_t)(int32_t)site->number);

    if (!capture->has_hooks)
        calls_record_exit(site->callee, site->return_address, stack);
    if (saved)
        values_record_return(capture, saved, stack);
}

/* `saved` is NULL if the calls end before they have returned. */
static inline void end(const struct call_site *site, const struct call_site *survivor,
                       uintptr_t stack, const uint64_t *saved)
{
    for (; site != survivor; site = site->outer) {
        if (unlikely(site->has_capture)) {
            end_with_values(site, stack, saved);
        } else {
            calls_record_exit(site->callee, site->return_address, stack);
            counting_note_exit(site->number, calls_event_stack(stack));
        }
    }
}

void calls_end(const struct call_site *site, const struct call_site *survivor, uintptr_t stack)
{
    end(site, survivor, stack, NULL);
}

void calls_exit(const struct call_site *site, uintptr_t stack, const uint64_t *saved)
{
    end(site, NULL, stack, saved);
}

uintptr_t calls_real_return_address(uintptr_t address)
{
    return site_at(address) ? site_at(address)->return_address : address;
}
