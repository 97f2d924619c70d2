#include "launch/program.h"

#include "launch/run_files.h"
#include "launch/sentinel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_from_terminal(const siginfo_t *info)
{
    int number = info->si_signo;

    if (info->si_code != SI_KERNEL)
        return false;
    /* When a terminal hangs up, only the leader of its session is told. */
    if (number == SIGHUP)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH;
}

static bool should_forward(const siginfo_t *info, pid_t program, struct sentinel *sentinel)
{
    bool is_for_group = sentinel_query(sentinel, info) || is_from_terminal(info);

    if (info->si_code != SI_KERNEL && info->si_pid == program)
        return false;
    /* Untraced, the program would lead this group in our place, and could not have left it. */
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

/* Returns once the program has started, or failed to. The sentinel come between its fork and its
 * exec, so they see no signal that it missed, and all that it can handle. */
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
        /* The one signal that cannot be passed on. */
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

    /* While SIGCHLD is ignored, a child leaves no status. */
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
    /* After the last run, a late signal or a closed stderr must not change how we end. */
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
    /* The first process of a container is immune to its own signals. */
    return 128 + WTERMSIG(wait_status);
}

static void *end_when_asked(void *wait_status)
{
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    /* Those that are pending were meant for the program, and so may be one that is about to come.
     */
    while (sigtimedwait(&endings, NULL, &(struct timespec){0}) > 0)
        continue;
    while (sigwaitinfo(&endings, NULL) < 0)
        continue;
    sleep(1);
    _exit(launch_end_likewise(GPOINTER_TO_INT(wait_status)));
}

void launch_allow_interruption(int wait_status)
{
    g_thread_try_new(NULL, end_when_asked, GINT_TO_POINTER(wait_status), NULL);
}
