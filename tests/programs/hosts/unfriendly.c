/* Programs that take away what a tracer might rely on. Each makes many calls before and after. */
#include "../scenario.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { NOBODY = 65534, DESCRIPTORS = 64 };

static void *worker(void *argument)
{
    void *volatile block = malloc(100);
    steps(MANY);
    free(block);
    return argument;
}

/* A new thread needs a new ring, after the program has done its worst. */
UNTRACED static void carry_on(void)
{
    steps(MANY);
    run_threads(worker, 1);
}

static void ordinary_work(void)
{
    steps(MANY);
    carry_on();
}

static void one_thread_only(void)
{
    steps(MANY);
}

static void runs_for_long(void)
{
    /* Irregular calls, which do not compress to nothing. */
    unsigned state = 1;
    for (int i = 0; i < 50 * MANY; i++) {
        state = state * 1664525 + 1013904223;
        for (volatile unsigned spins = state >> 26; spins > 0;)
            spins--;
        step();
    }
}

static void descriptors_are_as_untraced(void)
{
    steps(MANY);
    carry_on();
    for (int descriptor = 0; descriptor < 4096; descriptor++)
        if (fcntl(descriptor, F_GETFD) != -1)
            printf("%d is open\n", descriptor);
}

static void closes_every_descriptor(void)
{
    struct stat status;
    steps(MANY);
    REQUIRE(syscall(SYS_close_range, 0, ~0U, 0) == 0);
    int own = open("own file", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int descriptor = 1; descriptor < 1024; descriptor++)
        dup2(own, descriptor);
    carry_on();
    sleep_ns(LINGER_NS);
    REQUIRE(own == 0 && fstat(own, &status) == 0 && status.st_size == 0);
}

static void has_no_descriptor_left(void)
{
    steps(MANY);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}) == 0);
    while (dup(STDIN_FILENO) != -1)
        continue;
    carry_on();
}

/* A copy of the pipe's writing end, kept by the tracer, would make the read wait for ever. */
static void waits_for_end_of_pipe(void)
{
    int ends[2], release[2];
    char byte;
    REQUIRE(pipe(ends) == 0 && pipe(release) == 0);
    pid_t child = fork();
    steps(MANY);
    close(ends[1]);
    close(child ? release[0] : release[1]);
    if (child == 0)
        _exit(read(release[0], &byte, 1));
    REQUIRE(read(ends[0], &byte, 1) == 0);
    close(release[1]);
    await_success(child);
}

static void changes_directory(void)
{
    steps(MANY);
    REQUIRE(chdir("/") == 0);
    pid_t child = fork();
    if (child == 0)
        execl(program_arguments[0], program_arguments[0], "one_thread_only", NULL);
    await_success(child);
    carry_on();
}

static void changes_root(void)
{
    steps(MANY);
    mkdir("jail", 0700);
    PRIVILEGED(chroot("jail"));
    REQUIRE(chdir("/") == 0);
    carry_on();
}

static void drops_privileges(void)
{
    steps(MANY);
    PRIVILEGED(setgroups(0, NULL));
    PRIVILEGED(setgid(NOBODY));
    PRIVILEGED(setuid(NOBODY));
    carry_on();
}

/* The child has no right to create a file in the trace. */
static void forks_without_privileges(void)
{
    drops_privileges();
    pid_t child = fork();
    steps(MANY);
    if (child == 0)
        _exit(0);
    await_success(child);
}

/* The kernel grants these only to a process of one thread. */
static void enters_namespaces(void)
{
    steps(MANY);
    PRIVILEGED(unshare(CLONE_NEWUSER | CLONE_NEWNS));
    steps(MANY);
    REQUIRE(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    run_threads(worker, 1);
}

static void forbids_the_cpu_clock(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLOCK_THREAD_CPUTIME_ID, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    steps(MANY);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    PRIVILEGED(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
    sleep_ns(NS_PER_MS);
    carry_on();
}

MAIN(CASE(ordinary_work), CASE(one_thread_only), CASE(runs_for_long),
     CASE(descriptors_are_as_untraced), CASE(closes_every_descriptor), CASE(has_no_descriptor_left),
     CASE(waits_for_end_of_pipe), CASE(changes_directory), CASE(changes_root),
     CASE(drops_privileges), CASE(forks_without_privileges), CASE(enters_namespaces),
     CASE(forbids_the_cpu_clock))
