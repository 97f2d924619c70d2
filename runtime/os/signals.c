/* Signal masks, and waiting for a signal that would end the process. */
#include "os/syscall.h"

#define BIT(signal) (UINT64_C(1) << ((signal)-1))
#define TERMINATION_SIGNALS (BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM))

/* The program's own signal mask on this thread, saved by os_block_signals(). */
static THREAD_LOCAL uint64_t program_mask;

uint64_t os_block_signals(void)
{
    uint64_t all = UINT64_MAX, old = 0;

    os_call(rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    if ((old | BIT(SIGKILL) | BIT(SIGSTOP)) != all)
        program_mask = old;
    return old;
}

void os_restore_signals(uint64_t mask)
{
    os_call(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

void os_signal_stack(stack_t *stack)
{
    os_call(sigaltstack, 0, stack);
}

bool os_set_signal_stack(const stack_t *stack)
{
    return os_call(sigaltstack, stack, 0) == 0;
}

/* A blocked signal stays pending even if the program ignores it, so those are left out. */
static uint64_t without_ignored(uint64_t signals)
{
    for (int signal = 1; signal <= SIGTERM; signal++) {
        /* The kernel's struct sigaction, which starts with the handler. */
        uintptr_t action[4] = {0};

        if (signals & BIT(signal) &&
            os_call(rt_sigaction, signal, 0, action, sizeof signals) == 0 &&
            action[0] == (uintptr_t)SIG_IGN)
            signals &= ~BIT(signal);
    }
    return signals;
}

bool os_await_termination_signal(uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    uint64_t wanted = without_ignored(TERMINATION_SIGNALS), own = wanted & ~program_mask,
             pending = 0;
    siginfo_t info = {0};
    long signal;

    os_call(rt_sigpending, &pending, sizeof pending);
    if (pending & wanted)
        return true;
    /* While this thread waits for a signal, the kernel may pick it to receive the signal, as it
     * would without the runtime. The signal is then queued again, for delivery when it is
     * unblocked. */
    signal = os_call(rt_sigtimedwait, &own, &info, &timeout, sizeof own);
    if (signal > 0)
        os_call(rt_tgsigqueueinfo, os_pid(), os_tid(), signal, &info);
    return signal > 0;
}
