/* Follows the program's signal stacks, and keeps the sampler's signal and stack out of its way. */
#include "interpose/next.h"
#include "os/sampling.h"
#include "record/slow_path.h"
#include "sampler/sampler.h"
#include "sampler/signal_stack.h"
#include "session/session.h"

#define SAMPLE_BIT (1UL << (OS_SAMPLE_SIGNAL - 1))

EXPORT int sigaltstack(const stack_t *restrict wanted, stack_t *restrict old)
{
    stack_t own = signal_stack_own();
    struct slow_path path;
    int result;

    if (wanted)
        sampler_check_signal_stack(wanted);
    if (wanted && wanted->ss_flags == SS_DISABLE)
        wanted = &own;
    result = NEXT(sigaltstack)(wanted, old);
    if (result == 0 && old && old->ss_sp == own.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && wanted && session_own_thread() && slow_path_enter(&path, 0)) {
        thread_note_signal_stack(path.thread, wanted);
        slow_path_leave(&path, NULL);
    }
    return result;
}

/* A signal stack may have room for only one handler, so one that runs there blocks samples. glibc's
 * own functions refuse to put this signal in a set, or to take it out. */
EXPORT int sigaction(int signal, const struct sigaction *restrict wanted,
                     struct sigaction *restrict old)
{
    struct sigaction guarded;
    int result;

    if (wanted && wanted->sa_flags & SA_ONSTACK) {
        guarded = *wanted;
        guarded.sa_mask.__val[0] |= SAMPLE_BIT;
        wanted = &guarded;
    }
    result = NEXT(sigaction)(signal, wanted, old);
    if (result == 0 && old && old->sa_flags & SA_ONSTACK)
        old->sa_mask.__val[0] &= ~SAMPLE_BIT;
    return result;
}
