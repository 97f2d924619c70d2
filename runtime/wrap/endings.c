/* Saves the trace before a process ends without destructors, and keeps its children traced. */
#include "modules/modules.h"
#include "os/os.h"
#include "process/environment.h"
#include "process/session.h"
#include "wrap/next.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

/* Declares `complete`, in the caller's frame. */
#define COMPLETE_ENVIRONMENT(given)                                                                \
    struct environment_size size = environment_measure(given);                                     \
    char *variables[size.variables];                                                               \
    char preload[size.preload_bytes];                                                              \
    char *const *complete = environment_complete(given, variables, preload)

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

/* The parent leaves from inside it. */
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

/* Its child ends by a raw system call. */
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

/* A library that was linked without start-up files has not announced itself. */
EXPORT int dlclose(void *handle)
{
    int result;

    modules_update(0);
    result = NEXT(dlclose)(handle);
    modules_update(0);
    return result;
}

#define WRAP_EXEC(name, parameters, ...)                                                           \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        COMPLETE_ENVIRONMENT(environment);                                                         \
        int result;                                                                                \
                                                                                                   \
        session_end(DWELL_ENDING_EXEC);                                                            \
        result = NEXT(name)(__VA_ARGS__);                                                          \
        session_cancel_end();                                                                      \
        return result;                                                                             \
    }

WRAP_EXEC(execve, (const char *path, char *const arguments[], char *const environment[]), path,
          arguments, complete)
WRAP_EXEC(execvpe, (const char *file, char *const arguments[], char *const environment[]), file,
          arguments, complete)
WRAP_EXEC(fexecve, (int fd, char *const arguments[], char *const environment[]), fd, arguments,
          complete)
WRAP_EXEC(execveat,
          (int fd, const char *path, char *const arguments[], char *const environment[], int flags),
          fd, path, arguments, complete, flags)

EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_listed(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                       bool has_environment)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *arguments[count];

    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define WRAP_LISTED_EXEC(name, exec, has_environment)                                              \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        int result;                                                                                \
                                                                                                   \
        va_start(rest, first);                                                                     \
        result = exec_listed(exec, path, first, rest, has_environment);                            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LISTED_EXEC(execl, execve, false)
WRAP_LISTED_EXEC(execle, execve, true)
WRAP_LISTED_EXEC(execlp, execvpe, false)

#define WRAP_SPAWN(name)                                                                           \
    EXPORT int name(pid_t *restrict pid, const char *restrict path,                                \
                    const posix_spawn_file_actions_t *actions,                                     \
                    const posix_spawnattr_t *restrict attributes, char *const arguments[restrict], \
                    char *const environment[restrict])                                             \
    {                                                                                              \
        COMPLETE_ENVIRONMENT(environment);                                                         \
                                                                                                   \
        return NEXT(name)(pid, path, actions, attributes, arguments, complete);                    \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
