#include "trampoline/calls.h"

#include "arch/code.h"
#include "record/counting.h"

/* libunwind calls libc, whose string functions clear the upper halves of vector registers.
 * Those may hold arguments of the call. */
void calls_enter_keeping_vectors(uintptr_t callee, uintptr_t caller, uintptr_t stack)
{
    struct wide_vectors saved;

    arch_save_wide_vectors(&saved);
    hooks_enter(callee, caller, stack, callee);
    arch_restore_wide_vectors(&saved);
}

static inline void end(const struct call_site *site, const struct call_site *survivor,
                       uintptr_t stack)
{
    for (; site != survivor; site = site->outer) {
        calls_record_exit(site->callee, site->return_address, stack);
        counting_note_exit(site->number, calls_event_stack(stack));
    }
}

void calls_end(const struct call_site *site, const struct call_site *survivor, uintptr_t stack)
{
    end(site, survivor, stack);
}

void calls_exit(const struct call_site *site, uintptr_t stack)
{
    end(site, NULL, stack);
}
