/* Runs another program without the host's knowledge.
 *
 * A process that has called exec always sends SIGCHLD, and any wait() can reap it. So the program
 * is the child of an intermediate process, which does neither. Both share our memory until then,
 * and keep all signals blocked, so that no handler of the host runs in them. */
#include "os/syscall.h"

#include <sys/wait.h>

enum { STACK_BYTES = 32 << 10, SHARED = CLONE_VM | CLONE_VFORK };

struct launch {
    const char *const *arguments;
    int output, errors;
    char *stacks;
};

static int execute(void *data)
{
    static const char *const no_variables[] = {NULL};
    const struct launch *launch = data;
    /* Either may have one of the numbers that they are to get. */
    long output = os_call(fcntl, launch->output, F_DUPFD, 3);
    long errors = os_call(fcntl, launch->errors, F_DUPFD, 3);

    if (os_call(dup3, output, 1) >= 0 && os_call(dup3, errors, 2) >= 0)
        os_call(execve, launch->arguments[0], launch->arguments, no_variables);
    return 1;
}

static int start_and_wait(void *data)
{
    const struct launch *launch = data;
    int pid = os_clone(execute, launch->stacks + STACK_BYTES, SHARED | SIGCHLD, data);

    if (pid > 0)
        os_call(wait4, pid, 0, __WALL);
    return 0;
}

int os_make_memory_file(void)
{
    return (int)os_call(memfd_create, "dwell", MFD_CLOEXEC);
}

void os_run_program(const char *const *arguments, int output, int errors)
{
    const size_t bytes = (size_t)2 * STACK_BYTES;
    struct launch launch = {arguments, output, errors, os_map(bytes)};
    int host_errno = errno, pid;

    if (!launch.stacks)
        return;
    pid = os_clone(start_and_wait, launch.stacks + bytes, SHARED, &launch);
    /* qemu can make no process that does not signal its end. */
    if (pid < 0 && errno == EINVAL)
        pid = os_clone(start_and_wait, launch.stacks + bytes, SHARED | SIGCHLD, &launch);
    if (pid > 0)
        os_call(wait4, pid, 0, __WALL);
    errno = host_errno;
    os_unmap(launch.stacks, bytes);
}
