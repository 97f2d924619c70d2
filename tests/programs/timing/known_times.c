/* Functions that read both clocks themselves, and tell "@ measured FUNCTION WALL_NS CPU_NS". */
#include "../scenario.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { SPAN_NS = 100 * NS_PER_MS, DEPTH = 10, SHORT_WAITS = 2000 };

struct stopwatch {
    long long wall_ns, cpu_ns;
};

UNTRACED static struct stopwatch read_stopwatch(void)
{
    return (struct stopwatch){read_clock_ns(CLOCK_MONOTONIC),
                              read_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
}

static const char *measured_function;
static struct stopwatch measured;

UNTRACED static void note_since(const char *function, struct stopwatch start)
{
    struct stopwatch end = read_stopwatch();
    measured = (struct stopwatch){end.wall_ns - start.wall_ns, end.cpu_ns - start.cpu_ns};
    measured_function = function;
}

/* Not before the end, because waking the reader may cost this thread its turn on the CPU. */
UNTRACED __attribute__((destructor)) static void tell_measured(void)
{
    if (measured_function)
        tell("@ measured %s %lld %lld\n", measured_function, measured.wall_ns, measured.cpu_ns);
}

#define MEASURE(statement)                                                                         \
    do {                                                                                           \
        struct stopwatch start = read_stopwatch();                                                 \
        statement;                                                                                 \
        note_since(__func__, start);                                                               \
    } while (0)

UNTRACED static void spin_ns(clockid_t clock, long long duration_ns)
{
    long long end_ns = read_clock_ns(clock) + duration_ns;
    while (read_clock_ns(clock) < end_ns)
        continue;
}

UNTRACED static void use_cpu_ns(long long duration_ns)
{
    spin_ns(CLOCK_THREAD_CPUTIME_ID, duration_ns);
}

static void sleeping(void)
{
    MEASURE(sleep_ns(SPAN_NS));
}

static void sleeping_five_seconds(void)
{
    MEASURE(sleep_ns(5LL * NS_PER_S));
}

static void spinning(void)
{
    MEASURE(use_cpu_ns(SPAN_NS));
}

static void waiting_after_longer_work(void)
{
    spinning();
    LINGER();
}

UNTRACED static void work_and_wait(void)
{
    use_cpu_ns(SPAN_NS / DEPTH);
    sleep_ns(SPAN_NS / DEPTH);
}

static void recurse(int depth)
{
    work_and_wait();
    if (depth > 1)
        recurse(depth - 1);
}

static void recursing(void)
{
    MEASURE(recurse(DEPTH));
}

static void odd(int depth);

static void even(int depth)
{
    work_and_wait();
    if (depth > 0)
        odd(depth - 1);
}

static void odd(int depth)
{
    work_and_wait();
    even(depth - 1);
}

static void recursing_mutually(void)
{
    MEASURE(even(DEPTH));
}

static atomic_bool race_is_over;

UNTRACED static void *compete(void *argument)
{
    while (!race_is_over)
        continue;
    return argument;
}

UNTRACED static void pin_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    REQUIRE(sched_setaffinity(0, sizeof set, &set) == 0);
}

static void slice(void)
{
    use_cpu_ns(SPAN_NS / 200);
}

UNTRACED static void run_slices(void)
{
    for (int i = 0; i < 400; i++)
        slice();
}

static void preempted(void)
{
    pin_to(sched_getcpu());
    pthread_t competitor = start_thread(compete, NULL);
    MEASURE(run_slices());
    race_is_over = 1;
    join(competitor);
}

UNTRACED static void visit_every_core(void)
{
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int cpu = 0, visits = 0; visits < 200; cpu = (cpu + 1) % CPU_SETSIZE) {
        if (CPU_ISSET(cpu, &allowed)) {
            pin_to(cpu);
            slice();
            visits++;
        }
    }
}

static void migrating(void)
{
    MEASURE(visit_every_core());
}

static void in_child(void)
{
    MEASURE(use_cpu_ns(SPAN_NS));
}

/* The child's CPU clock starts again from zero. */
static void forking(void)
{
    spinning();
    pid_t child = fork();
    if (child == 0)
        in_child();
    else
        await_success(child);
}

static void wait_briefly(long duration_ns)
{
    sleep_ns(duration_ns);
}

static void work_briefly(long duration_ns)
{
    spin_ns(CLOCK_MONOTONIC, duration_ns);
}

/* Waits of 10 to 50 microseconds, between stretches of work that are just as long. */
static void short_waits(void)
{
    REQUIRE(prctl(PR_SET_TIMERSLACK, 1) == 0);
    for (int i = 0; i < SHORT_WAITS; i++) {
        long duration_ns = 10000 + i % 5 * 10000;
        work_briefly(duration_ns);
        wait_briefly(duration_ns);
    }
}

MAIN(CASE(sleeping), CASE(sleeping_five_seconds), CASE(spinning), CASE(waiting_after_longer_work),
     CASE(recursing), CASE(recursing_mutually), CASE(preempted), CASE(migrating), CASE(forking),
     CASE(short_waits))
