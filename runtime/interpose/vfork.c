#include "interpose/vfork.h"

#include "interpose/next.h"
#include "session/attach.h"
#include "session/session.h"
#include "thread/thread.h"

void *vfork_prepare(uintptr_t stack)
{
    uint64_t signals = os_block_signals();
    struct thread *thread;

    /* Now, because a vfork child cannot start a thread. */
    session_start_drain_early();
    thread = session_is_running() ? attach_own_thread() : NULL;
    if (thread)
        thread->vfork_stack = stack;
    os_restore_signals(signals);
    return next_function(WRAPPED_vfork);
}
