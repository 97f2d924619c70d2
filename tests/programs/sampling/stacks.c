/* Programs with little room on their stacks, and with signal stacks of their own. */
#include "sampling.h"

#include <alloca.h>
#include <setjmp.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

/* ROOM_BYTES is enough for a timed call, but not for a signal too. */
enum { GUARD_BYTES = 1 << 16, ROOM_BYTES = 2500, LOCAL_BYTES = 1 << 15, PATTERN = 0x5a };

static char *stack_bottom;
static jmp_buf recovery;

static char *map_stack(size_t bytes)
{
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(mprotect(guard + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) == 0);
    return stack_bottom = guard + GUARD_BYTES;
}

/* As Rust's, but also where a signal needs more. */
static void set_small_signal_stack(void)
{
    size_t bytes = getauxval(AT_MINSIGSTKSZ) + 5000;

    REQUIRE(sigaltstack(&(stack_t){.ss_sp = map_stack(bytes), .ss_size = bytes}, NULL) == 0);
}

KEPT static void with_full_stack(void (*work)(void))
{
    found = alloca((char *)__builtin_frame_address(0) - stack_bottom - ROOM_BYTES);
    work();
    found = NULL;
}

static void *fill_stack(void *argument)
{
    warm_up();
    with_full_stack(be_sampled);
    return argument;
}

static void full_thread_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, map_stack(1 << 18), 1 << 18) == 0);
    REQUIRE(pthread_create(&thread, &attributes, fill_stack, NULL) == 0);
    join(thread);
}

static void run_fiber(void)
{
    fill_stack(NULL);
}

static void full_fiber_stack(void)
{
    static ucontext_t caller, fiber;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = map_stack(1 << 14), .ss_size = 1 << 14};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_fiber, 0);
    REQUIRE(swapcontext(&caller, &fiber) == 0);
}

static void work_in_handler(int signal)
{
    with_full_stack(warm_up);
    found = &haystack[signal];
}

static void full_signal_stack(void)
{
    set_small_signal_stack();
    handle(SIGUSR1, work_in_handler, SA_ONSTACK);
    warm_up();
    REQUIRE(raise(SIGUSR1) == 0);
    be_sampled();
}

static void asks_for_signal_stack(void)
{
    stack_t own = {.ss_sp = map_stack(1 << 16), .ss_size = 1 << 16}, first, seen;

    warm_up();
    REQUIRE(sigaltstack(&own, &first) == 0);
    REQUIRE(first.ss_flags == SS_DISABLE && !first.ss_sp && first.ss_size == 0);
    REQUIRE(sigaltstack(&first, &seen) == 0 && seen.ss_sp == own.ss_sp && seen.ss_flags == 0);
    REQUIRE(munmap(own.ss_sp, own.ss_size) == 0);
    be_sampled();
    REQUIRE(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE && !seen.ss_sp);
}

KEPT static void leave_signal_stack_set(void)
{
    char local[LOCAL_BYTES];

    REQUIRE(sigaltstack(&(stack_t){.ss_sp = local, .ss_size = sizeof local}, NULL) == 0);
}

/* The kernel refuses to change the signal stack while the stack pointer is within it. */
KEPT static void leave_signal_stack_set_below(void)
{
    found = alloca(LOCAL_BYTES / 4);
    leave_signal_stack_set();
    found = NULL;
}

KEPT static void use_its_place(void)
{
    volatile char local[2 * LOCAL_BYTES];

    for (size_t i = 0; i < sizeof local; i++)
        local[i] = PATTERN;
    warm_up();
    for (size_t i = 0; i < sizeof local; i++)
        REQUIRE(local[i] == PATTERN);
}

static void stale_signal_stack(void)
{
    warm_up();
    leave_signal_stack_set_below();
    use_its_place();
    REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    be_sampled();
}

static void *use_stack_above(void *signal_stack)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = 1 << 16}, NULL) == 0);
    return be_sampled_in_thread(NULL);
}

static void signal_stack_beside_thread_stack(void)
{
    char *both = map_stack(1 << 19);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, both, 1 << 18) == 0);
    REQUIRE(pthread_create(&thread, &attributes, use_stack_above, both + (1 << 18)) == 0);
    join(thread);
}

KEPT static int overflow(int depth)
{
    volatile char local[1 << 14];

    local[0] = (char)depth;
    return needle ? overflow(depth + 1) + local[0] : 0;
}

static void recover(int signal)
{
    longjmp(recovery, signal);
}

static void *change_group(void *argument)
{
    REQUIRE(setgid(getgid()) == 0);
    return argument;
}

/* This jump keeps the handler's mask. glibc's setgid() waits for every thread to take a signal. */
static void jumps_out_of_handler(void)
{
    pthread_t thread = start_thread(change_group, NULL);

    join(thread);
    set_small_signal_stack();
    handle(SIGSEGV, recover, SA_ONSTACK | SA_NODEFER);
    warm_up();
    if (setjmp(recovery) == 0)
        found = &haystack[overflow(0)];
    join(start_thread(change_group, NULL));
    be_sampled();
}

static void replace_program(int signal)
{
    warm_up();
    execl(program_arguments[0], program_arguments[0], "unblocks_signals", NULL);
    _exit(signal);
}

static void execs_in_handler(void)
{
    handle(SIGUSR1, replace_program, SA_ONSTACK);
    warm_up();
    REQUIRE(raise(SIGUSR1) == 0);
}

static void unblocks_signals(void)
{
    be_sampled();
    execl("/usr/bin/env", "env", "--default-signal", "true", NULL);
}

static void *work_with_local_signal_stack(void *argument)
{
    char room[1 << 15];

    REQUIRE(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    for (int i = 0; i < 5; i++)
        be_sampled();
    return argument;
}

static void one_thread_unsampled(void)
{
    be_sampled();
    join(start_thread(work_with_local_signal_stack, NULL));
}

MAIN(CASE(one_thread_unsampled), CASE(full_thread_stack), CASE(full_fiber_stack),
     CASE(full_signal_stack), CASE(asks_for_signal_stack), CASE(stale_signal_stack),
     CASE(signal_stack_beside_thread_stack), CASE(jumps_out_of_handler), CASE(execs_in_handler),
     CASE(unblocks_signals))
