/* Finds the real function behind each wrapper: the one that the program would call without the
 * runtime. A wrapper lists its name here, and calls NEXT(name)(...). */
#pragma once

/* clang-format off */
#define WRAPPED_FUNCTIONS(X)                                                                       \
    X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(__cxa_begin_catch) X(swapcontext)      \
    X(setcontext) X(sigaltstack) X(exit) X(_exit) X(daemon) X(dlclose) X(execve) X(execvpe)        \
    X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(unshare) X(setns) X(chroot) X(setuid)  \
    X(seteuid) X(setreuid) X(setresuid) X(setgid) X(setegid) X(setregid) X(setresgid) X(setgroups) \
    X(vfork) X(clone) X(pidfd_spawn) X(pidfd_spawnp) X(system) X(popen) X(dlsym) X(dlvsym)        \
    X(capset) X(mlockall) X(wait) X(waitpid) X(wait3) X(wait4) X(waitid) X(sched_yield) \
    X(backtrace) X(dlopen) X(dlmopen) X(_dl_find_object) X(sigaction) X(sigsuspend) X(ppoll) \
    X(__ppoll_chk) X(pselect) X(epoll_pwait) X(epoll_pwait2)
/* clang-format on */

enum wrapped {
#define WRAPPED_ID(name) WRAPPED_##name,
    WRAPPED_FUNCTIONS(WRAPPED_ID)
#undef WRAPPED_ID
        WRAPPED_COUNT
};

/* Looks them all up, once. It is done at the start, but a wrapper may be called before that. */
void next_resolve(void);
/* NULL if no module that was there at the start has it. */
void *next_function(enum wrapped which);

#define NEXT(name) ((__typeof__(&(name)))next_function(WRAPPED_##name))
