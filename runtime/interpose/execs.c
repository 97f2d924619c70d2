/* Passes the runtime on to the programs that this one starts, or notes why they cannot be traced.
 */
#include "interpose/next.h"
#include "interpose/signals.h"
#include "process/environment.h"
#include "session/session.h"
#include "store/untraced.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* New in glibc 2.39. */
EXPORT __typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;

/* Declares `launch` and the child's environment, `complete`. A macro, because after a vfork the
 * only memory that is safe to use is the caller's frame. A program of another C library gets no
 * LD_PRELOAD, since its loader would refuse to start it. */
#define PREPARE_LAUNCH(given, ...)                                                                 \
    struct launch launch = {.environment = (given), __VA_ARGS__};                                  \
    struct environment_size size = environment_measure(given);                                     \
    char *variables[size.variables];                                                               \
    char preload[size.preload_bytes];                                                              \
    char *const *complete = (untraced_note_launch(&launch), launch.cause == DWELL_UNTRACED_LIBC)   \
                                ? environment_without_runtime(given, variables, preload)           \
                                : environment_complete(given, variables, preload)

#define WRAP_EXEC(name, parameters, call, ...)                                                     \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        PREPARE_LAUNCH(environment, __VA_ARGS__);                                                  \
        int result;                                                                                \
                                                                                                   \
        session_end(DWELL_ENDING_EXEC);                                                            \
        signals_leave_handler();                                                                   \
        result = NEXT(name) call;                                                                  \
        session_cancel_end();                                                                      \
        untraced_cancel_launch(&launch);                                                           \
        return result;                                                                             \
    }

WRAP_EXEC(execve, (const char *path, char *const arguments[], char *const environment[]),
          (path, arguments, complete), .directory = AT_FDCWD, .path = path)
WRAP_EXEC(execvpe, (const char *file, char *const arguments[], char *const environment[]),
          (file, arguments, complete), .directory = AT_FDCWD, .path = file, .searches_path = true)
WRAP_EXEC(fexecve, (int fd, char *const arguments[], char *const environment[]),
          (fd, arguments, complete), .directory = fd, .path = "")
WRAP_EXEC(execveat,
          (int fd, const char *path, char *const arguments[], char *const environment[], int flags),
          (fd, path, arguments, complete, flags), .directory = fd, .path = path)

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

static bool resets_ids(const posix_spawnattr_t *attributes)
{
    short flags = 0;

    return attributes && posix_spawnattr_getflags(attributes, &flags) == 0 &&
           flags & POSIX_SPAWN_RESETIDS;
}

/* A program that looks for one of these at run time finds ours, even if its glibc has none. */
#define WRAP_SPAWN(name, searches)                                                                 \
    EXPORT int name(pid_t *restrict child, const char *restrict path,                              \
                    const posix_spawn_file_actions_t *actions,                                     \
                    const posix_spawnattr_t *restrict attributes, char *const arguments[restrict], \
                    char *const environment[restrict])                                             \
    {                                                                                              \
        PREPARE_LAUNCH(environment, .directory = AT_FDCWD, .path = path,                           \
                       .searches_path = (searches), .resets_ids = resets_ids(attributes));         \
        int error = NEXT(name) ? NEXT(name)(child, path, actions, attributes, arguments, complete) \
                               : ENOSYS;                                                           \
                                                                                                   \
        if (error)                                                                                 \
            untraced_cancel_launch(&launch);                                                       \
        return error;                                                                              \
    }

WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)
WRAP_SPAWN(pidfd_spawn, false)
WRAP_SPAWN(pidfd_spawnp, true)

/* glibc starts the shell of these two with `environ`, by a call that cannot be wrapped. */
EXPORT int system(const char *command)
{
    struct text wrapped = environment_wrap_command(command);
    int status = NEXT(system)(wrapped.start ? wrapped.start : command);

    environment_release_command(&wrapped);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    struct text wrapped = environment_wrap_command(command);
    FILE *stream = NEXT(popen)(wrapped.start ? wrapped.start : command, mode);

    environment_release_command(&wrapped);
    return stream;
}
