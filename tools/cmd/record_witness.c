/* A signal does not say whether it was sent to us or to our whole process group, where the program
 * has it already. So two idle children block all signals, and tell us which they hold. One is in
 * our group. The other is not, and so exposes what was sent to every process of our name, as by
 * pkill. When in doubt we answer no: a lost signal is worse than a repeated one.
 *
 * Linux signals a group's newest members first, so the witness has a signal before we do. */
#include "cmd/record.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_S = 2 };

/* In shared memory. The semaphores order all access to the other fields. */
struct witness {
    sem_t asked, answered;
    int number;
    bool has_signal;
    siginfo_t info;
    pid_t pid; /* Or 0 once it is gone. */
};

struct witnesses {
    struct witness outside, inside;
};

static _Noreturn void testify(struct witness *witness, pid_t parent)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(0, INT_MAX, 0);
    while (getppid() == parent) {
        if (sem_wait(&witness->asked) < 0)
            continue;
        sigemptyset(&signals);
        sigaddset(&signals, witness->number);
        witness->has_signal = sigtimedwait(&signals, &witness->info, &(struct timespec){0}) > 0;
        sem_post(&witness->answered);
    }
    _exit(0);
}

static void summon(struct witness *witness, bool is_outside)
{
    pid_t parent = getpid();

    sem_init(&witness->asked, true, 0);
    sem_init(&witness->answered, true, 0);

    pid_t pid = fork();

    if (pid == 0)
        testify(witness, parent);
    if (pid > 0 && is_outside)
        setpgid(pid, pid);
    witness->pid = MAX(pid, 0);
}

static void dismiss(struct witness *witness)
{
    if (witness->pid) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    witness->pid = 0;
}

/* Takes the signal from the witness. One that was stopped or killed is not asked again. */
static bool has_signal(struct witness *witness, int number)
{
    struct timespec deadline;

    if (!witness->pid)
        return false;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += ANSWER_TIMEOUT_S;
    witness->number = number;
    sem_post(&witness->asked);
    if (sem_clockwait(&witness->answered, CLOCK_MONOTONIC, &deadline) == 0)
        return witness->has_signal;
    dismiss(witness);
    return false;
}

struct witnesses *witnesses_summon(void)
{
    struct witnesses *witnesses =
        mmap(NULL, sizeof *witnesses, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (witnesses == MAP_FAILED)
        return NULL;
    /* In this order, a sender that goes up the pids reaches the outer one first, and one that goes
     * down reaches both before us. */
    summon(&witnesses->outside, true);
    summon(&witnesses->inside, false);
    return witnesses;
}

bool witnesses_saw_group_signal(struct witnesses *witnesses, const siginfo_t *info)
{
    if (!witnesses || !has_signal(&witnesses->inside, info->si_signo))
        return false;
    /* Another sender's signal is left over from one that reached the witness after we had asked. */
    return !has_signal(&witnesses->outside, info->si_signo) && witnesses->outside.pid &&
           witnesses->inside.info.si_pid == info->si_pid;
}

void witnesses_dismiss(struct witnesses *witnesses)
{
    if (!witnesses)
        return;
    dismiss(&witnesses->inside);
    dismiss(&witnesses->outside);
    munmap(witnesses, sizeof *witnesses);
}
