/* Follows the program's signal stacks, and keeps the sampler's signal and stack out of its way. */
#include "interpose/signals.h"

#include "interpose/next.h"
#include "os/sampling.h"
#include "record/slow_path.h"
#include "sampler/sampler.h"
#include "sampler/signal_stack.h"
#include "session/session.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                       const sigset_t *mask, size_t bytes);

/* Some handler blocks the sampler's signal. The system call that installs it orders the store. */
static INHERITED _Atomic bool has_blocking_handler;

EXPORT int sigaltstack(const stack_t *restrict wanted, stack_t *restrict old)
{
    bool is_safe = !wanted || signal_stack_is_safe(wanted);
    stack_t own = signal_stack_own();
    struct slow_path path;
    int result;

    if (!is_safe)
        sampler_forbid(true);
    if (wanted && wanted->ss_flags == SS_DISABLE)
        wanted = &own;
    result = NEXT(sigaltstack)(wanted, old);
    if (result == 0 && old && old->ss_sp == own.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && wanted && is_safe)
        sampler_forbid(false);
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

    if (wanted && wanted->sa_flags & SA_ONSTACK && sampler_is_on()) {
        guarded = *wanted;
        guarded.sa_mask.__val[0] |= OS_SAMPLE_BIT;
        wanted = &guarded;
    }
    if (wanted && wanted->sa_mask.__val[0] & OS_SAMPLE_BIT && sampler_is_on())
        atomic_store_explicit(&has_blocking_handler, true, memory_order_relaxed);
    result = NEXT(sigaction)(signal, wanted, old);
    if (result == 0 && old && old->sa_flags & SA_ONSTACK && sampler_is_on())
        old->sa_mask.__val[0] &= ~OS_SAMPLE_BIT;
    return result;
}

void signals_leave_handler(void)
{
    if (atomic_load_explicit(&has_blocking_handler, memory_order_relaxed) &&
        signal_stack_has_room())
        os_unblock_sample_signal();
}

/* For the calls that wait with a mask of their own. If a tick's signal came just before the one
 * that ends the wait, the old mask would be back before that one was delivered. */
static void hold_ticks(const sigset_t *mask, bool is_waiting)
{
    if (mask)
        sampler_hold_ticks(is_waiting);
}

#define WRAP_WAIT(name, parameters, ...)                                                           \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        int result;                                                                                \
                                                                                                   \
        hold_ticks(mask, true);                                                                    \
        result = NEXT(name)(__VA_ARGS__);                                                          \
        hold_ticks(mask, false);                                                                   \
        return result;                                                                             \
    }

WRAP_WAIT(sigsuspend, (const sigset_t *mask), mask)
WRAP_WAIT(ppoll,
          (struct pollfd * fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
          fds, count, timeout, mask)
WRAP_WAIT(__ppoll_chk,
          (struct pollfd * fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
           size_t bytes),
          fds, count, timeout, mask, bytes)
WRAP_WAIT(pselect,
          (int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict failing,
           const struct timespec *restrict timeout, const sigset_t *restrict mask),
          count, reading, writing, failing, timeout, mask)
WRAP_WAIT(epoll_pwait,
          (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask), fd,
          events, count, timeout, mask)
WRAP_WAIT(epoll_pwait2,
          (int fd, struct epoll_event *events, int count, const struct timespec *timeout,
           const sigset_t *mask),
          fd, events, count, timeout, mask)
