/* Saves the trace before a process ends without destructors. */
#include "interpose/next.h"
#include "session/session.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

EXPORT void _exit(int status)
{
    session_end(DWELL_ENDING_EXIT);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* daemon() forks, and the parent exits inside it, where no wrapper sees that. */
EXPORT int daemon(int keeps_directory, int keeps_descriptors)
{
    int result;

    session_end(DWELL_ENDING_EXIT);
    result = NEXT(daemon)(keeps_directory, keeps_descriptors);
    session_cancel_end();
    return result;
}

struct cloned {
    int (*run)(void *argument);
    void *argument;
};

static int run_cloned(void *data)
{
    const struct cloned *cloned = data;
    int status = cloned->run(cloned->argument);

    session_end(DWELL_ENDING_EXIT);
    return status;
}

/* When `run` returns, glibc ends the child with a raw system call, so the session is ended first.
 */
EXPORT int clone(int (*run)(void *), void *stack, int flags, void *argument, ...)
{
    struct cloned cloned = {run, argument};
    bool is_process = run && !(flags & CLONE_VM);
    void *more[3];
    va_list rest;

    va_start(rest, argument);
    for (size_t i = 0; i < COUNT_OF(more); i++)
        more[i] = va_arg(rest, void *);
    va_end(rest);
    return NEXT(clone)(is_process ? run_cloned : run, stack, flags, is_process ? &cloned : argument,
                       more[0], more[1], more[2]);
}
