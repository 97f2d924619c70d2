/* Uses plugin.c, which it is linked with, and libc, and loads the libraries that it is given. */
#include "patching.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { LOADS = 20, THREADS = 4 };

int plugin_run(int rounds);

KEPT static int compare(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static void *use_libc(void *unused)
{
    char *words[100];

    for (size_t i = 0; i < COUNT_OF(words); i++)
        REQUIRE(asprintf(&words[i], "%zu %g", i * 7919 % 100, strtod("1.5", NULL)) > 0);
    qsort(words, COUNT_OF(words), sizeof *words, compare);
    printf("%s\n", words[COUNT_OF(words) / 2]);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        free(words[i]);
    return unused;
}

static void ordinary(void)
{
    pid_t child;

    steps(ROUNDS);
    printf("%d\n", plugin_run(ROUNDS));
    use_libc(NULL);
    run_threads(use_libc, 1);
    if ((child = fork()) == 0)
        exit(use_libc(NULL) != NULL);
    await_success(child);
}

static int load_and_run(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    int result;

    REQUIRE(library);
    result = ((int (*)(int))dlsym(library, "plugin_run"))(ROUNDS);
    REQUIRE(dlclose(library) == 0);
    return result;
}

static void *load_in_turn(void *unused)
{
    int first = load_and_run(program_arguments[2]), second = load_and_run(program_arguments[3]);

    for (int i = 1; i < LOADS; i++) {
        REQUIRE(load_and_run(program_arguments[2]) == first);
        REQUIRE(load_and_run(program_arguments[3]) == second);
    }
    printf("%d %d\n", first, second);
    return unused;
}

static void reloading(void)
{
    load_in_turn(NULL);
    TELL_CALLS(first_work, (long)LOADS * ROUNDS);
    TELL_CALLS(second_work, (long)LOADS * ROUNDS);
}

static void reloading_from_threads(void)
{
    run_threads(load_in_turn, THREADS);
    TELL_CALLS(first_work, (long)THREADS * LOADS * ROUNDS);
    TELL_CALLS(second_work, (long)THREADS * LOADS * ROUNDS);
}

/* From here on, mprotect() refuses to make memory executable. */
static void forbid_new_code(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

    PRIVILEGED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    PRIVILEGED(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(filter), filter}));
}

static void confined_from_the_start(void)
{
    forbid_new_code();
    execv(program_arguments[2], program_arguments + 2);
}

static void confined_later(void)
{
    forbid_new_code();
    load_in_turn(NULL);
    steps(ROUNDS);
    TELL_CALLS(step, ROUNDS);
}

static void locked(void)
{
    PRIVILEGED(mlockall(MCL_CURRENT | MCL_FUTURE));
    reloading();
}

static void *take_steps(void *unused)
{
    steps(ROUNDS);
    return unused;
}

/* Leaves room for a thread with a small stack, but not for its counters. */
static void thread_without_memory(void)
{
    FILE *sizes = fopen("/proc/self/statm", "r");
    pthread_attr_t small;
    pthread_t thread;
    char pages[32];
    struct rlimit limit, before;

    /* These make the drain save a block, and so take its memory now. */
    steps(99 * ROUNDS);
    usleep(200000);
    REQUIRE(getrlimit(RLIMIT_AS, &before) == 0);
    REQUIRE(sizes && fgets(pages, sizeof pages, sizes));
    limit = before;
    limit.rlim_cur = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + (4 << 20);
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    REQUIRE(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 256 << 10) == 0);
    REQUIRE(pthread_create(&thread, &small, take_steps, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    REQUIRE(setrlimit(RLIMIT_AS, &before) == 0);
    TELL_CALLS(step, 100L * ROUNDS);
}

/* The limit on the size of files stops the recording before the thread starts. */
static void thread_after_the_end(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1}) == 0);
    steps(1000 * ROUNDS);
    run_threads(take_steps, 1);
}

#define TWIN(name)                                                                                 \
    KEPT int name(int value)                                                                       \
    {                                                                                              \
        return value * 54321 + 1;                                                                  \
    }

TWIN(first_twin)
TWIN(second_twin)
int alias_of_twin(int value) __attribute__((alias("first_twin")));

static void several_names(void)
{
    volatile int sum = 0;

    for (int i = 0; i < ROUNDS; i++)
        sum = first_twin(i) ^ second_twin(i + 1) ^ alias_of_twin(i + 2) ^ sum;
    printf("%d\n", sum);
}

MAIN(CASE(ordinary), CASE(reloading), CASE(reloading_from_threads), CASE(confined_from_the_start),
     CASE(confined_later), CASE(locked), CASE(several_names), CASE(thread_without_memory),
     CASE(thread_after_the_end))
