/* Functions that wait in known ways: known_waits CASE [ROUNDS]
 *
 * Each call of a measured function reads its thread's clocks and run delay as it begins and ends.
 * At the end, a line "FUNCTION BLOCKED_NS RUNNABLE_NS" is printed for each such function. */
#include "workload.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { US = 1000, MS = 1000000, CROWD = 4, TRUTHS_MAX = 2 };

struct waits {
    long long all_ns, runnable_ns;
};

static struct truth {
    const char *function;
    struct waits sum;
} truths[TRUTHS_MAX];

static pthread_mutex_t truths_lock = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, answered;
static atomic_bool is_busy, is_over;
static long rounds;

UNTRACED static long long clock_ns(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000LL * MS + time.tv_nsec;
}

UNTRACED static long long run_delay_ns(void)
{
    char line[64] = "";
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    const char *second = read(fd, line, sizeof line - 1) > 0 ? strchr(line, ' ') : NULL;

    close(fd);
    return second ? strtoll(second, NULL, 10) : 0;
}

/* Reading the CPU clock may end a time slice, so that is done within the other two readings. */
UNTRACED static struct waits read_start(void)
{
    struct waits waits = {.runnable_ns = run_delay_ns()};

    waits.all_ns = clock_ns(CLOCK_MONOTONIC);
    waits.all_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return waits;
}

UNTRACED static struct waits read_end(void)
{
    struct waits waits = {.all_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID)};

    waits.all_ns += clock_ns(CLOCK_MONOTONIC);
    waits.runnable_ns = run_delay_ns();
    return waits;
}

UNTRACED static void add_since(const char *function, struct waits start)
{
    struct waits end = read_end();
    struct truth *truth = truths;

    pthread_mutex_lock(&truths_lock);
    while (truth->function && truth->function != function)
        truth++;
    truth->function = function;
    truth->sum.all_ns += end.all_ns - start.all_ns;
    truth->sum.runnable_ns += end.runnable_ns - start.runnable_ns;
    pthread_mutex_unlock(&truths_lock);
}

#define MEASURED(name, statement)                                                                  \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        struct waits start = read_start();                                                         \
        statement;                                                                                 \
        add_since(__func__, start);                                                                \
    }

UNTRACED static void sleep_ns(long ns)
{
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
}

UNTRACED static void use_cpu_ns(long ns)
{
    for (long long end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        work(10000);
}

UNTRACED static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, NULL) != 0)
        abort();
    return thread;
}

/* Threads that are started later share the core. */
UNTRACED static void stay_on_this_core(void)
{
    cpu_set_t cores;

    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

/* Spins whenever it is asked to, until `is_busy` is cleared. */
UNTRACED static void *compete(void *unused)
{
    while (sem_wait(&asked) == 0) {
        while (is_busy)
            work(100);
    }
    return unused;
}

/* From now on the thread does not take the core from its competitor when it wakes. */
UNTRACED static void start_competitor(void)
{
    stay_on_this_core();
    start(compete);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

UNTRACED static void set_busy(bool is_now_busy)
{
    is_busy = is_now_busy;
    if (is_now_busy)
        sem_post(&asked);
}

UNTRACED static void *hold_lock(void *unused)
{
    while (sem_wait(&asked) == 0) {
        pthread_mutex_lock(&lock);
        sem_post(&answered);
        sleep_ns(5 * MS);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

MEASURED(sleeps, sleep_ns(5 * MS))
MEASURED(takes_lock, pthread_mutex_lock(&lock))
MEASURED(spins, use_cpu_ns(MS *rounds))
MEASURED(wakes_on_busy_core, sleep_ns(2 * MS))
MEASURED(wakes_on_free_core, sleep_ns(2 * MS))
MEASURED(sleeps_and_spins, (sleep_ns(4 * MS), use_cpu_ns(4 * MS)))
MEASURED(yields, sched_yield())
MEASURED(sleeps_and_ends, sleep_ns(20 * MS))

UNTRACED static void run_sleep(void)
{
    for (long i = 0; i < rounds; i++)
        sleeps();
}

UNTRACED static void run_lock(void)
{
    start(hold_lock);
    for (long i = 0; i < rounds; i++) {
        sem_post(&asked);
        sem_wait(&answered);
        takes_lock();
        pthread_mutex_unlock(&lock);
    }
}

UNTRACED static void *spin(void *unused)
{
    spins();
    return unused;
}

UNTRACED static void run_crowd(void)
{
    pthread_t threads[CROWD];

    stay_on_this_core();
    for (int i = 0; i < CROWD; i++)
        threads[i] = start(spin);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

UNTRACED static void run_wake(void)
{
    start_competitor();
    for (long i = 0; i < rounds; i++) {
        set_busy(true);
        wakes_on_busy_core();
        set_busy(false);
        wakes_on_free_core();
    }
}

UNTRACED static void run_on_busy_core(void (*function)(void))
{
    start_competitor();
    set_busy(true);
    for (long i = 0; i < rounds; i++)
        function();
}

UNTRACED static void run_mixed(void)
{
    run_on_busy_core(sleeps_and_spins);
}

UNTRACED static void run_yield(void)
{
    run_on_busy_core(yields);
}

UNTRACED static void *sleep_once(void *unused)
{
    sleeps_and_ends();
    return unused;
}

UNTRACED static void run_brief(void)
{
    start_competitor();
    set_busy(true);
    for (long i = 0; i < rounds / 4; i++)
        pthread_join(start(sleep_once), NULL);
}

NOINLINE static void awaits_answer(void)
{
    sem_wait(&answered);
}

NOINLINE static void awaits_request(void)
{
    sem_wait(&asked);
}

UNTRACED static void *answer(void *unused)
{
    for (awaits_request(); !is_over; awaits_request()) {
        work(3000);
        sem_post(&answered);
    }
    return unused;
}

/* Its waits are too short to measure one by one. */
UNTRACED static void run_server(void)
{
    pthread_t server;
    struct waits first;

    stay_on_this_core();
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    server = start(answer);
    first = read_start();
    for (long i = 0; i < rounds * 200; i++) {
        sem_post(&asked);
        awaits_answer();
    }
    add_since("awaits_answer", first);
    is_over = true;
    sem_post(&asked);
    pthread_join(server, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"sleep", run_sleep}, {"lock", run_lock},    {"crowd", run_crowd},
                 {"wake", run_wake},   {"mixed", run_mixed},  {"yield", run_yield},
                 {"brief", run_brief}, {"server", run_server}};

    rounds = argument(argc, argv, 2, 40);
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    }
    for (const struct truth *truth = truths; truth < truths + TRUTHS_MAX && truth->function;
         truth++)
        printf("%s %lld %lld\n", truth->function, truth->sum.all_ns - truth->sum.runnable_ns,
               truth->sum.runnable_ns);
    return !truths[0].function;
}
