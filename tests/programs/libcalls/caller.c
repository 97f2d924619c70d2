/* Calls library.c and libc in every awkward way. */
#include "../scenario.h"
#include "library.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fenv.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

#ifndef ROUNDS
#define ROUNDS 20000
#endif

enum { DEEP = 100000, STACK_BYTES = 1 << 18 };

static int (*volatile stored)(int) = add_one;

static APART int callback(int value)
{
    return add_two(value);
}

static APART void compare_pointers(void)
{
    int (*volatile taken)(int) = add_one;

    REQUIRE(taken == stored && taken == address_of_add_one());
    REQUIRE((void *)taken == dlsym(RTLD_DEFAULT, "add_one"));
}

static void plain_calls(void)
{
    int sum = 0;

    compare_pointers();
    for (int i = 0; i < 100; i++)
        sum = only_called(add_one(sum));
    REQUIRE(sum == 400 && chosen_at_load() == 7 && chosen_at_load() == 7);
    REQUIRE(call_back(callback, 1) == 4);
    REQUIRE(time(NULL) > 0 && time(NULL) > 0);
}

/* The pointer is both called and compared, from one register. */
static void pointer_in_register(void)
{
    int (*function)(int) = add_one;
    int equal = 0;

    for (int i = 0; i < 100; i = function(i))
        equal += function == stored;
    REQUIRE(equal == 100);
}

static void check_vectors(double seed)
{
    vector v, weighed;

    for (size_t lane = 0; lane < sizeof v / sizeof(double); lane++)
        v[lane] = seed + (double)lane;
    weighed = weigh_vectors(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7, v + 8);
    for (size_t lane = 0; lane < sizeof v / sizeof(double); lane++)
        REQUIRE(weighed[lane] == 45 * v[lane] + 240);
}

/* Often enough for the slow path to be taken at each of them. */
static void arguments(void)
{
    const long double fine = 1 + 0x1p-40L;

    feclearexcept(FE_ALL_EXCEPT);
    for (long i = 0; i < ROUNDS; i++) {
        double x = (double)i;
        struct pair pair = swap_pair((struct pair){i, -i});
        struct quartet quartet = reverse_quartet((struct quartet){{x, 1, 2, 3}});
        struct large large = double_large((struct large){{[0] = 1, [19] = i}});

        errno = (int)i;
        REQUIRE(weigh_integers(i, 1, 2, 3, 4, 5, 6, 7, 8, i) == 11 * i + 240);
        REQUIRE(weigh_listed(10, x, 1., 2., 3., 4., 5., 6., 7., 8., x) == 11 * x + 240);
        REQUIRE(scale_long(fine, i) == fine * i);
        REQUIRE(rotate(fine + i * 1.0L * I) == -i + fine * I);
        REQUIRE(pair.first == -i && pair.second == i);
        REQUIRE(quartet.parts[0] == 3 && quartet.parts[3] == x);
        REQUIRE(large.parts[0] == 2 && large.parts[19] == 2 * i);
        check_vectors(x);
        REQUIRE(errno == i);
    }
    REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
}

static void tail_calls(void)
{
    REQUIRE(forward(1) == 3);
    REQUIRE(ping(DEEP) == 0);
    /* The caller that dlsym() sees is this program, after which comes the library. */
    REQUIRE(look_up("only_called") != NULL);
}

static APART int descend(int depth)
{
    return depth == 0 ? 0 : call_back(descend, depth - 1);
}

static void *descend_deeply(void *unused)
{
    REQUIRE(descend(DEEP) == DEEP);
    return unused;
}

static void deep_callbacks(void)
{
    join(start_thread_with_stack(descend_deeply, 64 << 20));
}

static sigjmp_buf landing;

static APART int jump_out(int value)
{
    siglongjmp(landing, value);
}

static void jumps(void)
{
    for (volatile int i = 0; i < ROUNDS; i++) {
        if (sigsetjmp(landing, 0) == 0)
            call_back(jump_out, 1);
    }
    only_called(0);
}

static void returning_twice(void)
{
    static volatile int returns;
    ucontext_t context;
    pid_t child;

    getcontext(&context);
    if (++returns < 3)
        setcontext(&context);
    child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(0);
    await_success(child);
    only_called(0);
}

static APART int split(int unused)
{
    return fork() + unused;
}

static void fork_in_callback(void)
{
    pid_t child = call_back(split, 0) - 1;

    only_called(0);
    if (child == 0)
        _exit(0);
    await_success(child);
}

static ucontext_t scheduler, coroutine;

static APART int yield(int value)
{
    swapcontext(&coroutine, &scheduler);
    return value;
}

static void run_coroutine(void)
{
    for (int i = 0; i < 3; i++)
        REQUIRE(call_back(yield, i) == i + 1);
}

static APART int resume(int value)
{
    swapcontext(&scheduler, &coroutine);
    return value;
}

static void *resume_once(void *unused)
{
    REQUIRE(call_back(resume, 5) == 6);
    return unused;
}

/* The coroutine's library calls return on other threads than they began on. */
static void coroutines(void)
{
    static char stack[STACK_BYTES];

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, run_coroutine, 0);
    for (int i = 0; i < 4; i++)
        join(start_thread(resume_once, NULL));
}

static volatile long alarms;
static void *outermost_frame;

static APART int check_backtrace(int value)
{
    void *frames[64];
    int count = backtrace(frames, COUNT_OF(frames));

    REQUIRE(count > 0 && (!outermost_frame || frames[count - 1] == outermost_frame));
    outermost_frame = frames[count - 1];
    return value;
}

static void backtraces(void)
{
    check_backtrace(0);
    call_back(check_backtrace, 0);
}

/* The timer is set anew each time, so that the program gets on however slow the handler is. */
static void set_alarm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 300}}, NULL);
}

/* PLT entries and stubs may have no unwind information, so only the runtime's code is checked. */
static void handle_alarm(int number, siginfo_t *unused __attribute__((unused)), void *data)
{
    const mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;
    struct dl_find_object found;
#ifdef __x86_64__
    void *interrupted = (void *)context->gregs[REG_RIP];
#else
    void *interrupted = (void *)context->pc;
#endif

    alarms += only_called(number) == number + 3;
    if (_dl_find_object(interrupted, &found) == 0 &&
        strstr(found.dlfo_link_map->l_name, "dwell.so"))
        check_backtrace(0);
    set_alarm();
}

/* The handler interrupts the trampoline anywhere, calls the library, and unwinds from there. */
static void signal_storm(void)
{
    static char stack[STACK_BYTES];
    long calls = 0;

    check_backtrace(0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(
        SIGALRM,
        &(struct sigaction){.sa_sigaction = handle_alarm, .sa_flags = SA_ONSTACK | SA_SIGINFO},
        NULL);
    set_alarm();
    for (; alarms < 500; calls++)
        REQUIRE(forward(1) == 3);
    signal(SIGALRM, SIG_IGN);
    tell_calls("only_called", alarms, alarms);
    tell_calls("forward", calls, calls);
}

static void clean_up(void *count)
{
    *(int *)count = add_one(*(int *)count);
}

static APART int end_thread(int by_cancellation)
{
    if (by_cancellation) {
        pthread_cancel(pthread_self());
        pause();
    }
    pthread_exit(NULL);
}

static void *end_in_callback(void *count)
{
    pthread_cleanup_push(clean_up, count);
    call_back(end_thread, *(int *)count);
    pthread_cleanup_pop(0);
    return NULL;
}

static void thread_endings(void)
{
    int count = 0;

    REQUIRE(join(start_thread(end_in_callback, &count)) == NULL);
    REQUIRE(join(start_thread(end_in_callback, &count)) == PTHREAD_CANCELED);
    REQUIRE(count == 2);
}

static APART int die(int number)
{
    return raise(number);
}

static void killed(void)
{
    only_called(call_back(die, SIGKILL));
}

MAIN(CASE(plain_calls), CASE(pointer_in_register), CASE(arguments), CASE(tail_calls),
     CASE(deep_callbacks), CASE(jumps), CASE(returning_twice), CASE(fork_in_callback),
     CASE(coroutines), CASE(backtraces), CASE(signal_storm), CASE(thread_endings), CASE(killed))
