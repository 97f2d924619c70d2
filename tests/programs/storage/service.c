/* Programs that run on while a test does things to their disk. Each says "waiting" once it has made
 * its first calls. */
#include "../scenario.h"

#include <signal.h>
#include <stdatomic.h>

enum { FIRST_STEPS = 1000 };

static atomic_bool must_end;

UNTRACED static void begin(void)
{
    steps(FIRST_STEPS);
    puts("waiting");
}

/* For each digit of its input, makes ten to that power of calls, and answers with the digit. */
static void obeys(void)
{
    begin();
    for (int digit; (digit = getchar()) != EOF; putchar(digit)) {
        long count = 1;

        for (int i = '0'; i < digit; i++)
            count *= 10;
        steps(count);
    }
}

static void *spin(void *argument)
{
    while (!must_end)
        step();
    return argument;
}

static void on_signal(int number)
{
    must_end = number;
}

UNTRACED static void *park(void *argument)
{
    while (!must_end)
        pause();
    return argument;
}

static void has_no_handler(void)
{
    begin();
    spin(NULL);
}

static void has_handler(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    has_no_handler();
}

/* The kernel gives a signal to this thread if the main one blocks it. */
static void has_idle_thread(void)
{
    start_thread(park, NULL);
    has_handler();
}

static void joins_busy_thread(void)
{
    pthread_t busy;
    sigset_t all, before;

    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    busy = start_thread(spin, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    begin();
    join(busy);
}

static void polls_for_signal(void)
{
    sigset_t ending;

    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    begin();
    while (sigtimedwait(&ending, NULL, &(struct timespec){0}) < 0)
        steps(FIRST_STEPS);
}

/* Neither signal asks it to end. */
static void gets_other_signals(void)
{
    (void)signal(SIGINT, SIG_IGN);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    obeys();
}

MAIN(CASE(obeys), CASE(has_no_handler), CASE(has_handler), CASE(has_idle_thread),
     CASE(joins_busy_thread), CASE(polls_for_signal), CASE(gets_other_signals))
