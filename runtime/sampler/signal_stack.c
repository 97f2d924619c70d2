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

/* A local array is not safe, since programs leave it set after its function has returned. */
bool signal_stack_is_safe(const stack_t *stack)
{
    enum { FRAME_BYTES_MIN = 6 << 10, NEARBY_BYTES = 64 << 10 };
    int host_errno = errno;
    size_t frame_bytes = getauxval(AT_MINSIGSTKSZ);

    errno = host_errno;
    return stack->ss_size >= MAX(frame_bytes, FRAME_BYTES_MIN) &&
           (uintptr_t)stack->ss_sp - (uintptr_t)__builtin_frame_address(0) > NEARBY_BYTES;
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
        return own_stacks &&
               (stack.ss_sp == signal_stack_own().ss_sp || signal_stack_is_safe(&stack));
    stack = signal_stack_own();
    if (!own_stacks || !os_set_signal_stack(&stack))
        return false;
    thread_note_signal_stack(thread, &stack);
    return true;
}
