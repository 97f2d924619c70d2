/* Traced signal handlers. A fast timer and a loop of empty calls make most signals land in a hook.
 */
#include "../scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>

enum { SIGNALS = 1000, INTERVAL_NS = 50000, ALTERNATE_STACK_BYTES = 128 << 10 };

static atomic_long handled;
static volatile long steps_done;
static sigjmp_buf target;

static void in_handler(void)
{
    handled++;
}

static void handler(int number)
{
    (void)number;
    in_handler();
}

static void jumping_handler(int number)
{
    in_handler();
    siglongjmp(target, number);
}

static void afterwards(void)
{
    LINGER();
}

UNTRACED static void handle(int number, void (*function)(int))
{
    struct sigaction action = {.sa_handler = function, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

UNTRACED static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

UNTRACED static void mask(int how, int number)
{
    sigset_t set = set_of(number);
    pthread_sigmask(how, &set, NULL);
}

UNTRACED static void start_timer(int number, long interval_ns)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    struct itimerspec period = {{0, interval_ns}, {0, interval_ns}};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &period, NULL) == 0);
}

UNTRACED static void step_through_signals(void)
{
    for (; handled < SIGNALS; steps_done++)
        step();
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGUSR2);
    tell_calls("in_handler", handled, handled);
    afterwards();
}

static void handler_interrupts_hook(void)
{
    handle(SIGUSR1, handler);
    start_timer(SIGUSR1, INTERVAL_NS);
    step_through_signals();
    tell_calls("handler", handled, handled);
    tell_calls("step", steps_done, steps_done);
}

static void handlers_interrupt_each_other(void)
{
    handle(SIGUSR2, handler);
    start_timer(SIGUSR2, INTERVAL_NS + 1000);
    handler_interrupts_hook();
}

UNTRACED static void use_stack(void *stack, size_t size_bytes)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size_bytes}, NULL) == 0);
}

static void alternate_stack_below(void)
{
    static char stack[ALTERNATE_STACK_BYTES];
    use_stack(stack, SIGSTKSZ);
    handler_interrupts_hook();
}

static void alternate_stack_above(void)
{
    char stack[ALTERNATE_STACK_BYTES];
    use_stack(stack, sizeof stack);
    handler_interrupts_hook();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

/* Each jump may abandon one step that the loop has not counted yet. */
static void handler_jumps_out_of_hook(void)
{
    handle(SIGUSR1, jumping_handler);
    if (!sigsetjmp(target, 1))
        start_timer(SIGUSR1, INTERVAL_NS);
    step_through_signals();
    tell_calls("jumping_handler", handled, handled);
    tell_calls("step", steps_done, steps_done + handled);
}

static void slow_handler(int number)
{
    (void)number;
    LINGER();
}

static void interrupted(void)
{
    raise(SIGUSR1);
}

static void handler_time_is_its_own(void)
{
    handle(SIGUSR1, slow_handler);
    interrupted();
}

UNTRACED static void *raise_untraced(void *argument)
{
    raise(SIGUSR1);
    return argument;
}

static void first_call_is_in_handler(void)
{
    handle(SIGUSR1, handler);
    run_threads(raise_untraced, 4);
}

/* A thread of the tracer that left the signal unblocked would take it, and end the process. */
static void blocked_signal_stays_pending(void)
{
    int number;
    sigset_t set = set_of(SIGTERM);
    steps(MANY);
    mask(SIG_BLOCK, SIGTERM);
    kill(getpid(), SIGTERM);
    afterwards();
    REQUIRE(sigwait(&set, &number) == 0);
}

static void signal_settings_are_untouched(void)
{
    sigset_t blocked;
    steps(MANY);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("%d: default %d, blocked %d\n", number, action.sa_handler == SIG_DFL,
                   sigismember(&blocked, number));
    }
}

MAIN(CASE(handler_interrupts_hook), CASE(handlers_interrupt_each_other),
     CASE(alternate_stack_below), CASE(alternate_stack_above), CASE(handler_jumps_out_of_hook),
     CASE(handler_time_is_its_own), CASE(first_call_is_in_handler),
     CASE(blocked_signal_stays_pending), CASE(signal_settings_are_untouched))
