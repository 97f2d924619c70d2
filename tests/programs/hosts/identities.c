/* Processes whose user changes, or whose pid has been used before. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, REUSED_PID = 500 };

static __attribute__((noinline)) void step(void)
{
    __asm__ volatile("");
}

static void must(int result)
{
    if (result < 0)
        abort();
}

static void await_input(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

static pid_t fork_with_reused_pid(void)
{
    FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");

    must(last ? fprintf(last, "%d", REUSED_PID - 1) : -1);
    must(fclose(last));
    return fork();
}

static void reuse_pid(const char *command)
{
    if (fork_with_reused_pid() == 0) {
        step();
        syscall(SYS_exit_group, 0);
    }
    wait(NULL);
    /* The kernel gives the start of a process only to a hundredth of a second. */
    usleep(30000);
    if (fork_with_reused_pid() == 0) {
        step();
        must(system(command)); /* NOLINT(cert-env33-c) */
        raise(SIGKILL);
    }
    wait(NULL);
}

static void start_child_as_nobody(const char *program)
{
    if (fork() == 0) {
        must(setuid(NOBODY));
        must(execl(program, program, "nothing", NULL));
    }
    wait(NULL);
}

int main(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "";

    step();
    if (strcmp(name, "seteuid") == 0) {
        must(seteuid(NOBODY));
    } else if (strcmp(name, "setreuid") == 0) {
        must(setreuid((uid_t)-1, NOBODY));
    } else if (strcmp(name, "setresuid") == 0) {
        must(setresuid(NOBODY, NOBODY, 0));
    } else if (strcmp(name, "setuid") == 0) {
        must(setuid(NOBODY));
    } else if (strcmp(name, "has_child_as_nobody") == 0) {
        start_child_as_nobody(words[0]);
    } else if (strcmp(name, "reuses_pid") == 0) {
        reuse_pid(words[2]);
    } else if (strcmp(name, "locks_memory") == 0) {
        errno = 0;
        must(mlockall(MCL_CURRENT));
        return errno;
    }
    step();
    await_input();
    return 0;
}
