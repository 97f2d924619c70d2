/* Every way to copy a process. */
#include "../scenario.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static void in_child(void)
{
    LINGER();
}

/* The child returns through frames that it never entered. */
static pid_t split(pid_t (*copy_process)(void))
{
    steps(100);
    return copy_process();
}

UNTRACED static void step_in_both(pid_t (*copy_process)(void))
{
    pid_t child = split(copy_process);
    steps(MANY);
    if (child == 0) {
        in_child();
        _exit(0);
    }
    await_success(child);
}

static void plain_fork(void)
{
    step_in_both(fork);
}

static void fork_without_handlers(void)
{
    step_in_both(_Fork);
}

UNTRACED static pid_t clone_by_system_call(void)
{
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void raw_clone(void)
{
    step_in_both(clone_by_system_call);
}

static int cloned(void *unused)
{
    (void)unused;
    steps(MANY);
    return 0;
}

static void clone_with_own_stack(void)
{
    static _Alignas(16) char stack[256 << 10];
    pid_t child = clone(cloned, stack + sizeof stack, SIGCHLD, NULL);
    steps(MANY);
    await_success(child);
}

static void child_returns_from_main(void)
{
    pid_t child = split(fork);
    if (child == 0)
        in_child();
    else
        await_success(child);
}

static void *fork_repeatedly(void *argument)
{
    for (int i = 0; i < 5; i++) {
        steps(5000);
        pid_t child = fork();
        if (child == 0) {
            steps(1000);
            _exit(0);
        }
        await_success(child);
    }
    return argument;
}

static void fork_from_many_threads(void)
{
    run_threads(fork_repeatedly, 8);
}

static void *step_once(void *argument)
{
    step();
    return argument;
}

/* The drain runs out of room as it saves a thread that has ended. The process forks at the end of
 * its input, and has made no call in between. */
static void fork_after_room_ran_out(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    run_threads(step_once, 1);
    REQUIRE(getchar() == EOF);
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            steps(1000);
            _exit(0);
        }
        await_success(child);
    }
}

static void traced_fork_handlers(void)
{
    pthread_atfork(step, step, step);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    await_success(child);
}

static void vfork_child_makes_calls(void)
{
    // NOLINTBEGIN(clang-analyzer-*fork): shells do call functions in a vfork child.
    pid_t child = vfork();
    if (child == 0) {
        steps(10);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-*fork)
    await_success(child);
    LINGER();
    steps(MANY);
}

/* It keeps standard output open, so whoever reads that sees when it has ended. */
static void daemon_outlives_parent(void)
{
    REQUIRE(daemon(0, 1) == 0);
    in_child();
    steps(MANY);
}

/* Both grandchildren have process and thread id 1. */
static void same_pid_twice(void)
{
    PRIVILEGED(unshare(CLONE_NEWUSER));
    for (int i = 0; i < 2; i++) {
        pid_t child = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            printf("pid %d\n", getpid());
            steps(MANY);
            _exit(0);
        }
        await_success(child);
    }
}

static void tracer_has_no_children(void)
{
    steps(MANY);
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

MAIN(CASE(plain_fork), CASE(fork_without_handlers), CASE(raw_clone), CASE(clone_with_own_stack),
     CASE(child_returns_from_main), CASE(fork_from_many_threads), CASE(traced_fork_handlers),
     CASE(vfork_child_makes_calls), CASE(daemon_outlives_parent), CASE(same_pid_twice),
     CASE(tracer_has_no_children), CASE(fork_after_room_ran_out))
