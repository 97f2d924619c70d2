/* Hot functions in threads and processes that begin, end, park, pause and jump. */
#include "../scenario.h"
#include "own_counts.h"

#include <dlfcn.h>
#include <dwell.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum { WORKERS = 6, ROUNDS = 20011 };

static atomic_bool must_stop;
static pthread_t workers[WORKERS];
static pthread_barrier_t barrier;
static pthread_key_t key;

static void *work_once(void *unused)
{
    work(ROUNDS);
    return unused;
}

static void *work_until_stopped(void *unused)
{
    while (!must_stop)
        work(997);
    return unused;
}

static void start_workers(void *(*body)(void *))
{
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_thread(body, NULL);
}

static void stop_workers(void)
{
    must_stop = true;
    for (int i = 0; i < WORKERS; i++)
        join(workers[i]);
}

static void await_branches(uint64_t count)
{
    while (__atomic_load_n(&counts[BRANCH], __ATOMIC_RELAXED) < count)
        sleep_ns(NS_PER_MS / 4);
}

static void many_threads(void)
{
    run_threads(work_once, 64);
}

static void *work_briefly(void *rounds)
{
    work((long)rounds);
    return NULL;
}

/* The sleeps let the drain pass the state of ended threads to new ones. */
static void short_lived_threads(void)
{
    for (long i = 0; i < 600; i++) {
        join(start_thread(work_briefly, (void *)(i * 7 % 1500)));
        if (i % 200 == 199)
            sleep_ns(120LL * NS_PER_MS);
    }
}

static void destroy(void *rounds_left)
{
    work(1009);
    pthread_setspecific(key, (char *)rounds_left - 1);
}

static void *work_with_destructor(void *unused)
{
    pthread_setspecific(key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS);
    return work_once(unused);
}

static void destructors(void)
{
    pthread_key_create(&key, destroy);
    for (int i = 0; i < 5; i++)
        run_threads(work_with_destructor, WORKERS);
}

static void *work_and_leave(void *unused)
{
    work(ROUNDS);
    syscall(SYS_exit, 0);
    return unused;
}

static void threads_leave_by_system_call(void)
{
    run_threads(work_and_leave, WORKERS);
}

static void *work_and_wait(void *unused)
{
    work(ROUNDS);
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

static void threads_blocked_at_exit(void)
{
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);
    start_workers(work_and_wait);
    pthread_barrier_wait(&barrier);
}

static void threads_running_at_exit(void)
{
    add(DOUBTFUL, WORKERS);
    start_workers(work_until_stopped);
    await_branches(200000);
}

static void work_in_children(pid_t (*make_child)(void))
{
    for (int i = 0; i < 8; i++) {
        pid_t child;

        work(ROUNDS);
        child = make_child();
        work(ROUNDS);
        if (child == 0)
            _exit(0);
        await_success(child);
    }
}

static void forks(void)
{
    start_workers(work_until_stopped);
    work_in_children(fork);
    stop_workers();
}

static pid_t clone_by_system_call(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void raw_clones(void)
{
    work_in_children(clone_by_system_call);
}

static void exec_case(const char *name)
{
    execl(program_arguments[0], program_arguments[0], name, NULL);
}

static void plain(void)
{
    work(ROUNDS);
}

static void vforks(void)
{
    for (volatile int i = 0; i < 6; i++) {
        pid_t child;

        work(ROUNDS);
        // NOLINTBEGIN(clang-analyzer-*fork): shells do call functions in a vfork child.
        if ((child = vfork()) == 0) {
            work(ROUNDS);
            if (i % 2)
                exec_case("plain");
            _exit(0);
        }
        // NOLINTEND(clang-analyzer-*fork)
        await_success(child);
    }
}

static void execs(void)
{
    threads_blocked_at_exit();
    work(ROUNDS);
    exec_case("plain");
}

static void failed_execs(void)
{
    start_workers(work_until_stopped);
    for (int i = 0; i < 20; i++) {
        work(2003);
        sleep_ns(NS_PER_MS);
        execl("/", "/", NULL);
    }
    stop_workers();
}

/* The session parks whether or not these calls succeed. */
static void unshares(void)
{
    for (int i = 0; i < 3; i++) {
        work(ROUNDS);
        unshare(i == 2 ? CLONE_NEWUSER : CLONE_THREAD);
    }
    work(ROUNDS);
}

static void changes_user(void)
{
    start_workers(work_until_stopped);
    work(ROUNDS);
    (void)!setuid(geteuid() ? geteuid() : 65534);
    work(ROUNDS);
    stop_workers();
}

static void killed(void)
{
    add(DOUBTFUL, WORKERS);
    srandom((unsigned)getpid());
    start_workers(work_until_stopped);
    await_branches((uint64_t)random() % 1000000);
    raise(SIGKILL);
}

static sigjmp_buf target;
static volatile sig_atomic_t signals_left, jumps;

static void on_signal(int number __attribute__((unused)))
{
    work(3);
    if (--signals_left > 0 && jumps) {
        add(DOUBTFUL, 1);
        siglongjmp(target, 1);
    }
}

static void work_in_storm(void)
{
    const struct itimerval often = {{0, 40}, {0, 40}}, never = {{0, 0}, {0, 0}};

    signal(SIGALRM, on_signal);
    signals_left = 4000;
    if (sigsetjmp(target, 1) == 0)
        setitimer(ITIMER_REAL, &often, NULL);
    while (signals_left > 0)
        work(997);
    setitimer(ITIMER_REAL, &never, NULL);
}

static void signal_storm(void)
{
    work_in_storm();
}

static void signal_storm_with_jumps(void)
{
    jumps = true;
    work_in_storm();
}

static void deep_recursion(void)
{
    descend(21);
    work(ROUNDS);
    descend(18);
}

/* Does work that is to count for nothing, while no other thread works. */
static void work_unseen(long rounds)
{
    uint64_t before[COUNTS];

    memcpy(before, counts, sizeof before);
    work(rounds);
    memcpy(counts, before, sizeof before);
}

static void *work_around_pauses(void *unused)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

    for (int i = 0; i < 10; i++) {
        work(5003);
        if (pthread_barrier_wait(&barrier))
            dwell_pause();
        pthread_barrier_wait(&barrier);
        pthread_mutex_lock(&turn);
        work_unseen(i % 3 ? 5003 : 7);
        pthread_mutex_unlock(&turn);
        if (pthread_barrier_wait(&barrier))
            dwell_resume();
        pthread_barrier_wait(&barrier);
    }
    return work_once(unused);
}

static void pauses(void)
{
    pthread_barrier_init(&barrier, NULL, WORKERS);
    run_threads(work_around_pauses, WORKERS);
}

static void ends_paused(void)
{
    threads_blocked_at_exit();
    work(ROUNDS);
    dwell_pause();
    work_unseen(ROUNDS);
}

static void starts_paused(void)
{
    work_unseen(ROUNDS);
    dwell_resume();
    work(ROUNDS);
}

/* The libraries take turns at one address, or come back to it. */
static void reloads(void)
{
    for (int i = 0; i < 12; i++) {
        int which = i % 3 == 2;
        void *library = dlopen(program_arguments[2 + which], RTLD_NOW);
        long (*function)(long) = dlsym(library, which ? "second_plugin" : "first_plugin");

        REQUIRE(function);
        for (long k = 0; k < ROUNDS; k++)
            function(k);
        add(FIRST_PLUGIN + which, ROUNDS);
        dlclose(library);
    }
}

/* Answers each letter once it has worked: unseen for 'u', and in threads for 't'. */
static void obeys(void)
{
    for (int letter; (letter = getchar()) != EOF; putchar(letter)) {
        if (letter == 'u')
            work_unseen(ROUNDS);
        else if (letter == 't')
            run_threads(work_once, WORKERS);
        else
            work(ROUNDS);
    }
}

static void runs_for_long(void)
{
    start_workers(work_until_stopped);
    await_branches(3000000);
    stop_workers();
}

MAIN(CASE(plain), CASE(many_threads), CASE(short_lived_threads), CASE(destructors),
     CASE(threads_leave_by_system_call), CASE(threads_blocked_at_exit),
     CASE(threads_running_at_exit), CASE(forks), CASE(raw_clones), CASE(vforks), CASE(execs),
     CASE(failed_execs), CASE(unshares), CASE(changes_user), CASE(killed), CASE(signal_storm),
     CASE(signal_storm_with_jumps), CASE(deep_recursion), CASE(pauses), CASE(ends_paused),
     CASE(starts_paused), CASE(reloads), CASE(obeys), CASE(runs_for_long))
