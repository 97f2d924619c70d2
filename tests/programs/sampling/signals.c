/* Programs that would notice a signal that is not theirs. */
#include "sampling.h"

#include <linux/io_uring.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>

static const struct timespec moment = {0, 1000};
static atomic_int handled;
static atomic_bool must_stop;

static void count_signal(int signal)
{
    handled += signal != 0;
}

/* A thread that often sleeps loses its perf timer, so the waits come in bursts. */
static void between_work(void (*wait)(void))
{
    int bursts = rounds_or(1);

    prctl(PR_SET_TIMERSLACK, 1);
    for (int burst = 0; burst < bursts; burst++) {
        warm_up();
        FOR_CPU_MS(PERF_MS)
        wait();
    }
    be_sampled();
}

static void wait_in_every_way(void)
{
    static int poller = -1;
    struct epoll_event event;
    struct timespec end;
    sigset_t none, own;
    sem_t semaphore;
    int before = handled;

    poller = poller < 0 ? epoll_create1(0) : poller;
    sigemptyset(&none);
    REQUIRE(nanosleep(&moment, NULL) == 0);
    search();
    REQUIRE(poll(NULL, 0, 0) == 0 && ppoll(NULL, 0, &moment, &none) == 0);
    REQUIRE(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
    REQUIRE(epoll_pwait2(poller, &event, 1, &moment, &none) == 0 || errno == ENOSYS);
    sem_init(&semaphore, 0, 0);
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += end.tv_nsec < NS_PER_S - 5000 ? 5000 : 0;
    REQUIRE(sem_timedwait(&semaphore, &end) < 0 && errno == ETIMEDOUT);
    sigemptyset(&own);
    sigaddset(&own, SIGALRM);
    sigprocmask(SIG_BLOCK, &own, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10}, NULL);
    sigsuspend(&none);
    REQUIRE(handled == before + 1);
}

static void short_waits(void)
{
    handle(SIGALRM, count_signal, 0);
    between_work(wait_in_every_way);
}

static void take_queued_signals(void)
{
    enum { QUEUED = 10 };
    sigset_t none, own;

    sigemptyset(&none);
    sigemptyset(&own);
    sigaddset(&own, SIGRTMAX);
    sigprocmask(SIG_BLOCK, &own, NULL);
    for (int i = 0; i < QUEUED; i++)
        REQUIRE(sigqueue(getpid(), SIGRTMAX, (union sigval){0}) == 0);
    for (int i = 0; i < QUEUED; i++) {
        int before = handled;

        sigsuspend(&none);
        REQUIRE(handled == before + 1);
    }
}

static void one_signal_for_each_wait(void)
{
    handle(SIGRTMAX, count_signal, 0);
    between_work(take_queued_signals);
}

static int ring;

static void wait_for_ring(void)
{
    struct io_uring_getevents_arg limit = {.ts = (uintptr_t)&moment};

    REQUIRE(syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                    &limit, sizeof limit) < 0 &&
            errno == ETIME);
}

static void ring_waits(void)
{
    ring = (int)syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    PRIVILEGED(ring < 0);
    between_work(wait_for_ring);
}

static void look_for_signals(void)
{
    sigset_t sets[2] = {all_ones()}, pending;
    struct signalfd_siginfo info;

    sigfillset(&sets[1]);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        int fd = signalfd(-1, &sets[i], SFD_NONBLOCK);

        REQUIRE(sigprocmask(SIG_SETMASK, &sets[i], NULL) == 0);
        search();
        sigemptyset(&pending);
        REQUIRE(sigpending(&pending) == 0 && pending.__val[0] == 0);
        REQUIRE(sigtimedwait(&sets[i], NULL, &moment) < 0 && errno == EAGAIN);
        REQUIRE(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
        REQUIRE(raise(SIGRTMAX) == 0 && sigwaitinfo(&sets[i], NULL) == SIGRTMAX);
        close(fd);
    }
}

static void waits_for_all_signals(void)
{
    between_work(look_for_signals);
}

static void own_profiler(void)
{
    const struct itimerval period = {{0, 1000}, {0, 1000}};

    handle(SIGPROF, count_signal, SA_RESTART);
    REQUIRE(setitimer(ITIMER_PROF, &period, NULL) == 0);
    warm_up();
    be_sampled();
    REQUIRE(handled > 0);
}

static void resets_every_handler(void)
{
    warm_up();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction wanted = {.sa_handler = count_signal, .sa_flags = SA_ONSTACK}, seen;

        sigaddset(&wanted.sa_mask, SIGUSR1);
        if (sigaction(number, &wanted, &seen) < 0)
            continue;
        REQUIRE(seen.sa_handler == SIG_DFL || seen.sa_handler == SIG_IGN);
        REQUIRE(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == count_signal &&
                seen.sa_mask.__val[0] == wanted.sa_mask.__val[0]);
    }
    warm_up();
    REQUIRE(handled == 0);
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    be_sampled();
}

static void blocks_all_signals(void)
{
    sigset_t all = all_ones();

    REQUIRE(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    join(start_thread(be_sampled_in_thread, NULL));
}

/* glibc installs its own handler when the first thread starts. This one makes no traced call. */
static void starts_untraced_thread(void)
{
    warm_up();
    join(start_thread((void *(*)(void *))(void (*)(void))getpid, NULL));
    warm_up();
    be_sampled();
}

static void *search_until_stopped(void *argument)
{
    while (!must_stop)
        search();
    return argument;
}

static void changes_ids(void)
{
    pthread_t thread = start_thread(search_until_stopped, NULL);

    warm_up();
    for (int i = 0; i < 20; i++) {
        REQUIRE(setgid(getgid()) == 0 && setuid(getuid()) == 0);
        search();
    }
    must_stop = true;
    join(thread);
    be_sampled();
}

static void *wait_to_be_cancelled(void *argument)
{
    FOR_CPU_MS(10)
    search();
    for (;;)
        pause();
    return argument;
}

static void cancels_threads(void)
{
    for (int i = 0; i < 10; i++) {
        pthread_t thread = start_thread(wait_to_be_cancelled, NULL);

        REQUIRE(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
    }
    be_sampled();
}

static void on_timer(union sigval semaphore)
{
    be_sampled();
    sem_post(semaphore.sival_ptr);
}

static void timer_with_thread(void)
{
    static sem_t done;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &done};
    timer_t timer;

    event.sigev_notify_function = on_timer;
    sem_init(&done, 0, 0);
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = moment}, NULL) == 0);
    REQUIRE(sem_wait(&done) == 0);
}

static pthread_barrier_t barrier;

static void *meet_twice(void *argument)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return argument;
}

/* Each timer takes a place in the queue of signals, which all the user's processes share. */
static void few_queued_signals(void)
{
    enum { LIMIT = 200, OWN = 20 };
    pthread_t threads[LIMIT];
    timer_t timer;

    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){LIMIT, LIMIT}) == 0);
    pthread_barrier_init(&barrier, NULL, LIMIT + 1);
    for (int i = 0; i < LIMIT; i++)
        threads[i] = start_thread_with_stack(meet_twice, 1 << 16);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < OWN; i++)
        REQUIRE(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < LIMIT; i++)
        join(threads[i]);
    be_sampled();
}

MAIN(CASE(short_waits), CASE(one_signal_for_each_wait), CASE(ring_waits),
     CASE(waits_for_all_signals), CASE(own_profiler), CASE(resets_every_handler),
     CASE(blocks_all_signals), CASE(starts_untraced_thread), CASE(changes_ids),
     CASE(cancels_threads), CASE(timer_with_thread), CASE(few_queued_signals))
