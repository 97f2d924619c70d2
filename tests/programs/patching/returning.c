/* Functions that look at their return address, or whose calls do not nest simply. */
#include "patching.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

enum { CHAIN = 1000000, DEPTH = 5000, DESCENTS = 20, STACK_BYTES = 256 << 10 };

static volatile int effect;

KEPT static const char *read_return_address(void)
{
    effect++;
    return __builtin_return_address(0);
}

KEPT static const char *pass_on(void)
{
    effect++;
    return read_return_address();
}

static const char *(*volatile next_reader)(void) = pass_on;

KEPT static const char *pass_on_by_pointer(void)
{
    effect++;
    return next_reader();
}

static void return_addresses(void)
{
    long sum = 0;

    for (int i = 0; i < ROUNDS; i++) {
        sum += read_return_address() - (const char *)return_addresses;
        sum += pass_on() - (const char *)return_addresses;
        sum += pass_on_by_pointer() - (const char *)return_addresses;
    }
    printf("%ld\n", sum);
    TELL_CALLS(read_return_address, 3L * ROUNDS);
    TELL_CALLS(pass_on, 2L * ROUNDS);
    TELL_CALLS(pass_on_by_pointer, ROUNDS);
}

KEPT static void *open_library(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

KEPT static void *open_plugin(void)
{
    effect++;
    return open_library("libplugin.so");
}

KEPT static void *find_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

/* Both functions of the loader go by the module that their return address is in. */
static void loader_by_tail_call(void)
{
    REQUIRE(open_plugin());
    REQUIRE(find_next("dlclose") == dlsym(RTLD_NEXT, "dlclose"));
    TELL_CALLS(open_plugin, 1);
    TELL_CALLS(open_library, 1);
}

static void *(*volatile opener)(const char *, int) = dlopen;
static void *(*volatile finder)(void *, const char *) = dlsym;

KEPT static void *open_by_pointer(const char *name)
{
    return opener(name, RTLD_NOW);
}

KEPT static void *find_by_pointer(const char *name)
{
    return finder(RTLD_NEXT, name);
}

static void loader_by_pointer(void)
{
    REQUIRE(find_by_pointer("dlclose") == dlsym(RTLD_NEXT, "dlclose"));
    REQUIRE(open_by_pointer("libplugin.so"));
    TELL_CALLS(open_by_pointer, 1);
}

/* A threaded interpreter, whose instructions come in no fixed order. */
typedef unsigned instruction(unsigned left, unsigned state);
static instruction *const instructions[4];

#define INSTRUCTION(name, operand)                                                                 \
    KEPT static unsigned name(unsigned left, unsigned state)                                       \
    {                                                                                              \
        state = state * 1664525 + (operand);                                                       \
        return left == 1 ? state : instructions[state >> 30](left - 1, state);                     \
    }

INSTRUCTION(op_0, 1)
INSTRUCTION(op_1, 3)
INSTRUCTION(op_2, 5)
INSTRUCTION(op_3, 7)
static instruction *const instructions[4] = {op_0, op_1, op_2, op_3};

static void *interpret(void *unused)
{
    long counts[4] = {0};
    unsigned state = 0;

    for (int i = 0; i < CHAIN; i++) {
        counts[state >> 30]++;
        state = state * 1664525 + 2 * (state >> 30) + 1;
    }
    REQUIRE(op_0(CHAIN, 0) == state);
    TELL_CALLS(op_0, counts[0]);
    TELL_CALLS(op_1, counts[1]);
    TELL_CALLS(op_2, counts[2]);
    TELL_CALLS(op_3, counts[3]);
    return unused;
}

static void endless_tail_calls(void)
{
    join(start_thread_with_stack(interpret, STACK_BYTES));
}

KEPT static void at_the_bottom(void)
{
    sleep_ns(1000);
    effect++;
}

/* Once these calls are only counted, the stack pointer moves by megabytes between two events. */
KEPT static void descend(int depth)
{
    volatile char room[1000];

    room[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else
        at_the_bottom();
    room[1] = room[0];
}

static void deep_recursion(void)
{
    for (int i = 0; i < DESCENTS; i++)
        descend(DEPTH);
    TELL_CALLS(descend, (long)DESCENTS * DEPTH);
    TELL_CALLS(at_the_bottom, DESCENTS);
}

static jmp_buf target;

KEPT static void jump_back(void)
{
    longjmp(target, 1);
}

/* Its frame is the smallest that there is. */
KEPT static void land(void)
{
    if (!setjmp(target))
        jump_back();
    step();
    effect++;
}

KEPT static void tail_call_land(void)
{
    effect++;
    land();
}

static void jump_after_tail_call(void)
{
    tail_call_land();
    effect++;
}

static ucontext_t scheduler, fibers[2];

KEPT static void yield(int number)
{
    swapcontext(&fibers[number], &scheduler);
    effect++;
}

static void first_in_fiber(int number)
{
    for (int i = 0; i < ROUNDS; i++) {
        step();
        yield(number);
    }
    LINGER();
}

static void context_fibers(void)
{
    static char stacks[2][STACK_BYTES];

    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))first_in_fiber, 1, i);
    }
    for (int i = 0; i < 2 * (ROUNDS + 1); i++)
        swapcontext(&scheduler, &fibers[i % 2]);
    TELL_CALLS(first_in_fiber, 2);
    TELL_CALLS(yield, 2L * ROUNDS);
    TELL_CALLS(step, 2L * ROUNDS);
}

KEPT static void keep_errno(int expected)
{
    REQUIRE(errno == expected);
    errno = expected + 1;
}

static void *watch_errno(void *unused)
{
    for (int i = 0; i < MANY; i++) {
        errno = i;
        keep_errno(i);
        REQUIRE(errno == i + 1);
    }
    return unused;
}

static void errno_is_kept(void)
{
    run_threads(watch_errno, 2);
    TELL_CALLS(keep_errno, 2L * MANY);
}

MAIN(CASE(return_addresses), CASE(loader_by_tail_call), CASE(loader_by_pointer),
     CASE(endless_tail_calls), CASE(deep_recursion), CASE(jump_after_tail_call),
     CASE(context_fibers), CASE(errno_is_kept))
