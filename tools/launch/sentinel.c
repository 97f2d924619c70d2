#include "launch/sentinel.h"

#include <glib.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_S = 2 };

/* One query at a time, in memory shared with the child. We write `number` and post `asked`. The
 * child writes `has_signal` and `info`, and posts `answered`. */
struct child {
    sem_t asked, answered;
    int number;
    bool has_signal;
    siginfo_t info;
    pid_t pid; /* 0 if the child is gone. */
};

struct sentinel {
    struct child outside, inside;
};

static _Noreturn void answer_queries(struct child *child, pid_t parent)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(0, INT_MAX, 0);
    while (getppid() == parent) {
        if (sem_wait(&child->asked) < 0)
            continue;
        sigemptyset(&signals);
        sigaddset(&signals, child->number);
        child->has_signal = sigtimedwait(&signals, &child->info, &(struct timespec){0}) > 0;
        sem_post(&child->answered);
    }
    _exit(0);
}

static void start_child(struct child *child, bool is_outside)
{
    pid_t parent = getpid();

    sem_init(&child->asked, true, 0);
    sem_init(&child->answered, true, 0);

    pid_t pid = fork();

    if (pid == 0)
        answer_queries(child, parent);
    if (pid > 0 && is_outside)
        setpgid(pid, pid);
    child->pid = MAX(pid, 0);
}

static void stop_child(struct child *child)
{
    if (child->pid) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    child->pid = 0;
}

/* Asks whether the signal is pending in the child, which consumes it. A child that does not
 * answer in time was stopped or killed, and is not asked again. */
static bool has_signal(struct child *child, int number)
{
    struct timespec deadline;

    if (!child->pid)
        return false;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += ANSWER_TIMEOUT_S;
    child->number = number;
    sem_post(&child->asked);
    if (sem_clockwait(&child->answered, CLOCK_MONOTONIC, &deadline) == 0)
        return child->has_signal;
    stop_child(child);
    return false;
}

struct sentinel *sentinel_start(void)
{
    struct sentinel *sentinel =
        mmap(NULL, sizeof *sentinel, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (sentinel == MAP_FAILED)
        return NULL;
    /* The order matters for a sender such as pkill. One that goes by rising pid signals the
     * outside child before the inside one. One that goes by falling pid signals both before us. */
    start_child(&sentinel->outside, true);
    start_child(&sentinel->inside, false);
    return sentinel;
}

bool sentinel_query(struct sentinel *sentinel, const siginfo_t *info)
{
    if (!sentinel || !has_signal(&sentinel->inside, info->si_signo))
        return false;
    /* If the senders differ, the inside child holds an older signal, which reached it just after
     * an earlier query. */
    return !has_signal(&sentinel->outside, info->si_signo) && sentinel->outside.pid &&
           sentinel->inside.info.si_pid == info->si_pid;
}

void sentinel_stop(struct sentinel *sentinel)
{
    if (!sentinel)
        return;
    stop_child(&sentinel->inside);
    stop_child(&sentinel->outside);
    munmap(sentinel, sizeof *sentinel);
}
