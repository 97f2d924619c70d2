#include "launch/program.h"

#include "cli/memory.h"
#include "launch/run_files.h"
#include "launch/sentinel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_from_terminal(const siginfo_t *info)
{
    int number = info->si_signo;

    if (info->si_code != SI_KERNEL)
        return false;
    /* A hangup is sent only to the leader of the session. If we are not the leader, this SIGHUP
     * was sent to the whole group. */
    if (number == SIGHUP)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH;
}

static bool should_forward(const siginfo_t *info, pid_t program, struct sentinel *sentinel)
{
    bool is_for_group = sentinel_query(sentinel, info) || is_from_terminal(info);

    if (info->si_code != SI_KERNEL && info->si_pid == program)
        return false;
    /* A signal to the group has reached the program already, unless the program has left the
     * group. If we lead the group, the program would lead it when run without dwell, and so
     * would still get the signal. */
    return !is_for_group || (getpgrp() == getpid() && getpgid(program) != getpid());
}

static void raise_unblocked(int number)
{
    sigset_t only, before;

    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    raise(number);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void relay(const siginfo_t *info, uint64_t run, struct sentinel *sentinel,
                  struct launch *launch)
{
    pid_t program = launch->pid;
    int number = info->si_signo;

    if (info->si_code == SI_QUEUE)
        sigqueue(program, number, info->si_value);
    else if (should_forward(info, program, sentinel))
        kill(program, number);
    /* Stop along with the program, so that the shell sees the job stop. */
    if (number == SIGTSTP)
        raise_unblocked(number);
    if ((number == SIGINT || number == SIGQUIT || number == SIGTERM) && info->si_pid != program) {
        launch->was_interrupted = true;
        recording_ask_for_end(run);
    }
}

static void release_descriptors(int marker_fd)
{
    int null = open("/dev/null", O_RDWR);

    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        if (fd != marker_fd)
            dup2(null, fd);
    }
    close_range(STDERR_FILENO + 1, MAX(marker_fd - 1, 0), 0);
    close_range(MAX(marker_fd, STDERR_FILENO) + 1, INT_MAX, 0);
}

/* Returns once the program has started, or has failed to. The child waits between fork and exec
 * while the sentinel is started. So the sentinel sees no signal from before the child existed,
 * and sees every signal that the program can handle. */
static pid_t start(char **words, char **environment, const sigset_t *mask,
                   sighandler_t child_handling, struct sentinel **sentinel, int *exec_errno)
{
    int channel[2];
    pid_t program = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 ? fork() : -1;

    if (program < 0) {
        *exec_errno = errno;
        return program;
    }
    if (program == 0) {
        /* We cannot pass on SIGKILL, so the kernel must kill the program when we die. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(channel[0]);
        recv(channel[1], &(char){0}, 1, 0);
        signal(SIGCHLD, child_handling);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(words[0], words, environment);
        _exit(write(channel[1], &errno, sizeof errno) < 0);
    }
    close(channel[1]);
    *sentinel = sentinel_start();
    shutdown(channel[0], SHUT_WR);
    if (read(channel[0], exec_errno, sizeof *exec_errno) <= 0)
        *exec_errno = 0;
    close(channel[0]);
    return program;
}

struct launch launch_program(char **words, const struct recording *recording, uint64_t run,
                             bool is_last)
{
    struct launch launch = {0};
    sigset_t relayed, original;
    struct sentinel *sentinel = NULL;
    siginfo_t info;

    sigfillset(&relayed);
    sigdelset(&relayed, SIGTTIN);
    sigdelset(&relayed, SIGTTOU);
    sigprocmask(SIG_BLOCK, &relayed, &original);

    /* If we inherited SIGCHLD as ignored, waitpid() would give no status. */
    sighandler_t child_handling = signal(SIGCHLD, SIG_DFL);

    launch.pid = start(words, recording->environment, &original, child_handling, &sentinel,
                       &launch.exec_errno);
    if (is_last)
        release_descriptors(recording->marker_fd);
    while (launch.pid > 0 && waitpid(launch.pid, &launch.wait_status, WNOHANG) == 0) {
        if (sigwaitinfo(&relayed, &info) > 0 && info.si_signo != SIGCHLD)
            relay(&info, run, sentinel, &launch);
    }
    sentinel_stop(sentinel);
    signal(SIGCHLD, child_handling);
    /* After the last run signals stay blocked, so that a late one, or SIGPIPE from a closed
     * stderr, cannot change our exit status. */
    if (!is_last)
        sigprocmask(SIG_SETMASK, &original, NULL);
    return launch;
}

int launch_end_likewise(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    /* Our core dump would overwrite the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise_unblocked(WTERMSIG(wait_status));
    /* We get here as a container's first process, which its own signals cannot kill. */
    return 128 + WTERMSIG(wait_status);
}

static void *end_when_asked(void *wait_status)
{
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    /* Signals that are already pending were meant for the program, so discard them. */
    while (sigtimedwait(&endings, NULL, &(struct timespec){0}) > 0)
        continue;
    while (sigwaitinfo(&endings, NULL) < 0)
        continue;
    /* This signal too may have been meant for the program. Give the summary time to finish. */
    sleep(1);
    _exit(launch_end_likewise(GPOINTER_TO_INT(wait_status)));
}

void launch_allow_interruption(int wait_status)
{
    g_thread_try_new(NULL, end_when_asked, GINT_TO_POINTER(wait_status), NULL);
}

static int status_without_memory;

static void end_without_memory(void)
{
    _exit(launch_end_likewise(status_without_memory));
}

void launch_allow_lack_of_memory(int wait_status)
{
    status_without_memory = wait_status;
    memory_set_limit();
    /* The last handler runs first, so nothing is said. */
    at_quick_exit(end_without_memory);
}
