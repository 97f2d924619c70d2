/* A vfork child runs as the parent's thread, so its calls go to that thread's ring. The frames that
 * it leaves open must end when it does. */
#include "interpose/next.h"
#include "session/attach.h"
#include "session/session.h"
#include "thread/thread.h"

/* Called by the vfork wrapper in vfork_*.S, which then jumps to the function that this returns. */
void *vfork_prepare(uintptr_t stack);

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
