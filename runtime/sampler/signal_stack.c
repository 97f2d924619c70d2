#include "sampler/signal_stack.h"

#include <sys/auxv.h>

/* From the lowest address up. The program's handlers with SA_ONSTACK run on our signal stack too.
 */
enum { GUARD_BYTES = 64 << 10, WORK_BYTES = 64 << 10, SIGNAL_BYTES = 256 << 10 };

/* A forked child keeps it, as it does the kernel's signal stack. */
static THREAD_LOCAL char *own_stacks;

stack_t signal_stack_own(void)
{
    return own_stacks ? (stack_t){.ss_sp = signal_stack_work_top(), .ss_size = SIGNAL_BYTES}
                      : (stack_t){.ss_flags = SS_DISABLE};
}

void *signal_stack_work_top(void)
{
    return own_stacks ? own_stacks + GUARD_BYTES + WORK_BYTES : NULL;
}

/* What a sample takes of a signal stack. */
static size_t sample_bytes(void)
{
    enum { USUAL_FRAME_BYTES = 5 << 10, HANDLER_BYTES = 512 };
    int host_errno = errno;
    size_t frame_bytes = getauxval(AT_MINSIGSTKSZ);

    errno = host_errno;
    return (frame_bytes ? frame_bytes : USUAL_FRAME_BYTES) + HANDLER_BYTES;
}

/* A local array is not safe, since programs leave it set after its function has returned. Except in
 * the main thread, the stack ends at the thread pointer. */
bool signal_stack_is_safe(const stack_t *stack)
{
    const uintptr_t nearby_bytes = 64 << 10, here = (uintptr_t)__builtin_frame_address(0);

    return stack->ss_flags & SS_DISABLE ||
           (stack->ss_size >= sample_bytes() &&
            (uintptr_t)stack->ss_sp - here >
                MIN(nearby_bytes, (uintptr_t)__builtin_thread_pointer() - here));
}

bool signal_stack_has_room(void)
{
    stack_t stack = {0};

    os_signal_stack(&stack);
    return !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)&stack - (uintptr_t)stack.ss_sp >= sample_bytes();
}

static char *map_stacks(void)
{
    char *stacks = os_map(GUARD_BYTES + WORK_BYTES + SIGNAL_BYTES);

    if (stacks)
        os_protect((uintptr_t)stacks, GUARD_BYTES, PROT_NONE);
    return stacks;
}

bool signal_stack_start(struct thread *thread)
{
    stack_t stack = {0};

    if (!own_stacks)
        own_stacks = thread->sampling.stacks ? thread->sampling.stacks : map_stacks();
    thread->sampling.stacks = own_stacks;
    os_signal_stack(&stack);
    if (!(stack.ss_flags & SS_DISABLE))
        return own_stacks && stack.ss_size >= sample_bytes();
    stack = signal_stack_own();
    if (!own_stacks || !os_set_signal_stack(&stack))
        return false;
    thread_note_signal_stack(thread, &stack);
    return true;
}
