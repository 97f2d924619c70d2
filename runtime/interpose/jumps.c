/* Notes the ways of leaving a function that call no exit hook. */
#undef _FORTIFY_SOURCE

#include "interpose/next.h"
#include "interpose/signals.h"
#include "modules/loader.h"
#include "modules/modules.h"
#include "os/jump_buffer.h"
#include "record/hooks.h"
#include "record/slow_path.h"
#include "session/session.h"

#include <signal.h>
#include <stdlib.h>

EXPORT __attribute__((noreturn)) void __longjmp_chk(struct __jmp_buf_tag buffer[1], int value);
EXPORT void *__cxa_begin_catch(void *exception);

#define WRAP_JUMP(name)                                                                            \
    EXPORT void name(struct __jmp_buf_tag buffer[1], int value)                                    \
    {                                                                                              \
        hooks_note(DWELL_NOTE_JUMP, jump_buffer_stack(buffer));                                    \
        signals_leave_handler();                                                                   \
        NEXT(name)(buffer, value);                                                                 \
        __builtin_unreachable();                                                                   \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

/* In a C program, each plugin may have brought its own C++ runtime. */
static void *find_begin_catch(uintptr_t caller)
{
    const struct module *module = modules_find(caller, UINT32_MAX);
    static const char *const name = "__cxa_begin_catch";
    void *found = module ? module->begin_catch : NULL;

    if (!found)
        loader_find_next(&name, &found, 1);
    return found;
}

void *__cxa_begin_catch(void *exception)
{
    void *(*next)(void *) = NEXT(__cxa_begin_catch);

    hooks_note(DWELL_NOTE_CATCH, (uintptr_t)__builtin_dwarf_cfa());
    signals_leave_handler();
    if (!next)
        next = find_begin_catch((uintptr_t)__builtin_return_address(0));
    return next(exception);
}

EXPORT int swapcontext(ucontext_t *restrict saved, const ucontext_t *restrict wanted)
{
    uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();
    const void *thread = hooks_note_suspend(stack);
    int result = NEXT(swapcontext)(saved, wanted);

    hooks_note_resume(stack, thread);
    return result;
}

EXPORT int setcontext(const ucontext_t *wanted)
{
    hooks_note(DWELL_NOTE_JUMP, arch_context_stack(wanted));
    return NEXT(setcontext)(wanted);
}

/* Ends the open calls now, so that they are not charged for the exit handlers. */
EXPORT void exit(int status)
{
    hooks_note(DWELL_NOTE_LEAVE, DWELL_REGION_STACK);
    NEXT(exit)(status);
    __builtin_unreachable();
}
