/* What patching must get right on AArch64 in particular. Link it with entries.S. */
#include "../scenario.h"

#include <atomic>
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>

#define APART __attribute__((noipa))

enum { ROUNDS = 20000, REGISTER_BYTES_MAX = 9000, QUIET_CALLS = 2000, ALARMS = 500, THREADS = 4 };

extern "C" {

long begins_with_cbz(long), begins_with_tbnz(long), begins_with_b(), begins_with_adr(),
    begins_with_adrp(), begins_with_literal(), begins_with_vector_literal(),
    begins_with_br(long, long (*)(long)), begins_with_key_b(long);
size_t keep_fixed(char *, char *), keep_scalable(char *, char *), keep_streaming(char *, char *);

void return_from_signal();

APART long leaf(long value)
{
    return value + 1;
}

APART long middle(long value)
{
    return leaf(value) * 2;
}

static void moved_instructions()
{
    for (long i = 0; i < ROUNDS; i++) {
        REQUIRE(begins_with_cbz(i % 2) == 1 - i % 2 && begins_with_tbnz(i << 40) == i % 2);
        REQUIRE(begins_with_b() == 1 && begins_with_br(i, leaf) == i + 1);
        REQUIRE(begins_with_adr() == -2 && begins_with_adrp() == -2);
        REQUIRE(begins_with_literal() == -2 && begins_with_vector_literal() == 7);
        REQUIRE(begins_with_key_b(i) == i + 1);
    }
}

static void check_registers(size_t (*keep)(char *, char *))
{
    static char before[REGISTER_BYTES_MAX], after[REGISTER_BYTES_MAX];

    for (char &byte : before)
        byte = (char)random();
    for (long i = 0; i < ROUNDS; i++) {
        size_t bytes = keep(before, after);

        REQUIRE(bytes > 0 && memcmp(before, after, bytes) == 0);
    }
}

static void fixed_registers()
{
    check_registers(keep_fixed);
}

static void scalable_registers()
{
    check_registers(keep_scalable);
}

static void streaming_registers()
{
    check_registers(keep_streaming);
}

static void *call_often(void *)
{
    for (long i = 0; i < ROUNDS; i++)
        REQUIRE(middle(i) == 2 * i + 2);
    return NULL;
}

static void threads()
{
    run_threads(call_often, THREADS);
}

long ping(long left);

APART long pong(long left)
{
    return left ? ping(left - 1) : 0;
}

APART long ping(long left)
{
    return pong(left);
}

static void tail_calls()
{
    for (long i = 0; i < ROUNDS / 100; i++)
        REQUIRE(ping(99) == 0);
}

APART long thrower(long value)
{
    if (value % 100 == 0)
        throw value;
    return value;
}

APART long passer(long value)
{
    struct cleanup {
        ~cleanup()
        {
            leaf(0);
        }
    } guard;

    return thrower(value) + 1;
}

static void exceptions()
{
    for (long i = 0; i < ROUNDS; i++) {
        try {
            REQUIRE(passer(i) == i + 1 && i % 100 != 0);
        } catch (long value) {
            REQUIRE(value == i);
        }
    }
}

/* With optimisation, the load is the instruction that is moved, and there is no frame. */
APART long load(const long *place)
{
    return *place;
}

static void throw_fault(int number)
{
    throw number;
}

static void handle(int number, void (*handler)(int), int flags = 0)
{
    enum { HAS_RESTORER = 0x04000000 };
    struct sigaction action = {};

    action.sa_handler = handler;
    action.sa_flags = flags | HAS_RESTORER;
    action.sa_restorer = return_from_signal;
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static void faults()
{
    handle(SIGSEGV, throw_fault, SA_NODEFER);
    for (long i = 0; i < ROUNDS; i++) {
        try {
            REQUIRE(load(i % 100 ? &i : NULL) == i && i % 100 != 0);
        } catch (int number) {
            REQUIRE(number == SIGSEGV && i % 100 == 0);
        }
    }
}

APART void print_backtrace()
{
    void *frames[64];
    int count = backtrace(frames, COUNT_OF(frames));
    Dl_info info;

    for (int i = 0; i < count; i++) {
        REQUIRE(dladdr(frames[i], &info));
        printf("%lx\n", (char *)frames[i] - (char *)info.dli_fbase);
    }
}

APART long descend(long depth)
{
    if (depth == 0)
        print_backtrace();
    return depth ? leaf(descend(depth - 1)) : 0;
}

static void backtraces()
{
    REQUIRE(descend(3) == 3);
}

static std::atomic<long> alarms;

/* The timer is set anew each time, so that the program gets on however slow the handler is. */
static void set_alarm()
{
    const itimerval soon = {{0, 0}, {0, 200 + alarms % 100}};

    setitimer(ITIMER_REAL, &soon, NULL);
}

static void check_outermost_frame()
{
    static void *outermost;
    void *frames[64];
    int count = backtrace(frames, COUNT_OF(frames));

    REQUIRE(count > 0 && (!outermost || frames[count - 1] == outermost));
    outermost = frames[count - 1];
}

/* Within one long call of a function, its tiny calls are counted by the stub alone. */
APART long recur(bool is_outer)
{
    long calls = 0;

    for (; is_outer && alarms.load(std::memory_order_relaxed) < ALARMS; calls++) {
        REQUIRE(recur(false) == 0);
        if (calls == QUIET_CALLS)
            set_alarm();
    }
    return calls;
}

/* It interrupts stubs, trampolines and landings, calls the same function, and unwinds. */
static void handle_alarm(int)
{
    recur(false);
    check_outermost_frame();
    if (++alarms < ALARMS)
        set_alarm();
}

static void signals()
{
    check_outermost_frame();
    handle(SIGALRM, handle_alarm);
    long calls = recur(true) + 1 + ALARMS;
    tell_calls("recur", calls, calls);
}

static void end_by_bad_branch(int)
{
    printf("the branch was refused\n");
    exit(0);
}

static void guarded_library()
{
    char *entry = (char *)dlsym(dlopen(program_arguments[2], RTLD_NOW), "guarded");
    typedef long function(long (*)(long), long);

    for (long i = 0; i < ROUNDS; i++)
        REQUIRE(((function *)entry)(leaf, i) == i + 2);
    handle(SIGILL, end_by_bad_branch);
    ((function *)(entry + 4))(leaf, 0);
}
}

MAIN(CASE(guarded_library), CASE(moved_instructions), CASE(fixed_registers),
     CASE(scalable_registers), CASE(streaming_registers), CASE(threads), CASE(tail_calls),
     CASE(exceptions), CASE(faults), CASE(backtraces), CASE(signals))
