/* Fibers whose switches no wrapper sees: by assembly code, with stacks of their own or copied ones,
 * and by longjmp. */
#undef _FORTIFY_SOURCE

#include "../scenario.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>

#define NOINLINE __attribute__((noinline))

enum { FIBERS_MAX = 2000, SMALL_STACK_BYTES = 16 << 10, SHARED_STACK_BYTES = 256 << 10 };

/* Calls `body` on the stack that ends at `top`. */
void call_on_stack(void (*body)(void), void *top);
/* Like _setjmp() and _longjmp(), out of the runtime's sight. */
__attribute__((returns_twice)) int save_registers(void **registers);
__attribute__((noreturn)) void load_registers(void **registers);
#ifdef __x86_64__
__asm__(".pushsection .text; .globl call_on_stack, save_registers, load_registers\n"
        "call_on_stack: mov %rsi, %rsp; call *%rdi; ud2\n"
        "save_registers: pop %rsi; mov %rsi, (%rdi); mov %rsp, 8(%rdi); mov %rbx, 16(%rdi)\n"
        "mov %rbp, 24(%rdi); mov %r12, 32(%rdi); mov %r13, 40(%rdi); mov %r14, 48(%rdi)\n"
        "mov %r15, 56(%rdi); xor %eax, %eax; jmp *%rsi\n"
        "load_registers: mov 8(%rdi), %rsp; mov 16(%rdi), %rbx; mov 24(%rdi), %rbp\n"
        "mov 32(%rdi), %r12; mov 40(%rdi), %r13; mov 48(%rdi), %r14; mov 56(%rdi), %r15\n"
        "mov $1, %eax; jmp *(%rdi); .popsection");
#else
__asm__(".pushsection .text; .globl call_on_stack, save_registers, load_registers\n"
        "call_on_stack: mov sp, x1; blr x0; brk 0\n"
        "save_registers: mov x1, sp; stp x30, x1, [x0]; stp x19, x20, [x0, 16]\n"
        "stp x21, x22, [x0, 32]; stp x23, x24, [x0, 48]; stp x25, x26, [x0, 64]\n"
        "stp x27, x28, [x0, 80]; str x29, [x0, 96]; mov w0, 0; ret\n"
        "load_registers: ldp x30, x1, [x0]; mov sp, x1; ldp x19, x20, [x0, 16]\n"
        "ldp x21, x22, [x0, 32]; ldp x23, x24, [x0, 48]; ldp x25, x26, [x0, 64]\n"
        "ldp x27, x28, [x0, 80]; ldr x29, [x0, 96]; mov w0, 1; ret; .popsection");
#endif

static struct fiber {
    void *registers[13];
    jmp_buf buffer;
    void (*body)(void);
    char *stack, *copy;
    size_t stack_bytes;
    int has_started, has_ended;
} fibers[1 + FIBERS_MAX], *running = fibers;

static int fiber_count = 1, uses_longjmp;
static _Alignas(16) char shared_stack[SHARED_STACK_BYTES], copier_stack[SMALL_STACK_BYTES];

UNTRACED static void pass_on(void);

UNTRACED static void begin(void)
{
    running->has_started = 1;
    running->body();
    running->has_ended = 1;
    pass_on();
}

UNTRACED static void arrive(void)
{
    if (running != fibers && !running->has_started)
        call_on_stack(begin, running->stack + running->stack_bytes);
    if (uses_longjmp)
        _longjmp(running->buffer, 1);
    load_registers(running->registers);
}

UNTRACED static void choose_next(void)
{
    if (running->copy)
        memcpy(running->copy, running->stack, running->stack_bytes);
    do {
        running = &fibers[(running - fibers + 1) % fiber_count];
    } while (running->has_ended);
    if (running->copy)
        memcpy(running->stack, running->copy, running->stack_bytes);
    arrive();
}

/* Switches to the next fiber. The thread's own stack takes its turn like any other. */
UNTRACED NOINLINE static void pass_on(void)
{
    if (uses_longjmp) {
        if (!_setjmp(running->buffer))
            choose_next();
    } else if (!save_registers(running->registers)) {
        call_on_stack(choose_next, copier_stack + sizeof copier_stack);
    }
}

/* With 0 bytes, the fiber has the top of the shared stack. */
UNTRACED static void spawn(void (*body)(void), size_t stack_bytes)
{
    struct fiber *fiber = &fibers[fiber_count++];

    *fiber = (struct fiber){.body = body, .stack_bytes = stack_bytes};
    if (stack_bytes > 0) {
        fiber->stack = malloc(stack_bytes);
    } else {
        fiber->stack_bytes = SMALL_STACK_BYTES;
        fiber->stack = shared_stack + sizeof shared_stack - fiber->stack_bytes;
        fiber->copy = calloc(1, fiber->stack_bytes);
    }
}

NOINLINE static void yield(void)
{
    pass_on();
}

NOINLINE static void run_all(void)
{
    for (int i = 1; i < fiber_count; i++) {
        while (!fibers[i].has_ended)
            yield();
    }
}

NOINLINE static void quick(void)
{
    step();
    yield();
    step();
}

NOINLINE static void slow(void)
{
    LINGER();
    yield();
    LINGER();
}

static void quick_fiber(void)
{
    quick();
    yield();
    quick();
}

static void slow_fiber(void)
{
    slow();
}

UNTRACED static void run_three(size_t stack_bytes)
{
    spawn(quick_fiber, stack_bytes);
    spawn(slow_fiber, stack_bytes);
    spawn(quick_fiber, stack_bytes);
    run_all();
}

static void adjacent_stacks(void)
{
    run_three(SMALL_STACK_BYTES);
}

static void copied_stacks(void)
{
    run_three(0);
}

static void switched_by_longjmp(void)
{
    uses_longjmp = 1;
    run_three(SMALL_STACK_BYTES);
}

static void *host_fibers(void *argument)
{
    run_three(1 << 20);
    return argument;
}

static void stacks_beside_a_thread(void)
{
    run_threads(host_fibers, 1);
}

static void thousands_of_fibers(void)
{
    for (int i = 1; i < FIBERS_MAX; i++)
        spawn(quick_fiber, SMALL_STACK_BYTES);
    spawn(slow_fiber, SMALL_STACK_BYTES);
    run_all();
}

NOINLINE static void large_frame(void)
{
    volatile char room[100 << 10];

    room[0] = 0;
    quick();
    room[1] = room[0];
}

NOINLINE static void growing_frame(size_t bytes)
{
    volatile char *room = alloca(bytes);

    room[0] = 0;
    large_frame();
}

static void roomy_fiber(void)
{
    growing_frame(200 << 10);
}

static void large_frames(void)
{
    spawn(roomy_fiber, 1 << 20);
    spawn(slow_fiber, 1 << 20);
    growing_frame(4 << 20);
    run_all();
}

static void handler(int number)
{
    (void)number;
    step();
}

static void signalled_fiber(void)
{
    yield();
    raise(SIGUSR1);
    yield();
    raise(SIGUSR2);
}

static void signals_in_fibers(void)
{
    sigaltstack(&(stack_t){.ss_sp = shared_stack, .ss_size = sizeof shared_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    spawn(signalled_fiber, 64 << 10);
    run_three(64 << 10);
}

/* Its first calls are in a block by the time that it goes on. */
static void late_fiber(void)
{
    yield();
    slow();
    raise(SIGKILL);
}

static void killed_in_a_fiber(void)
{
    spawn(late_fiber, SMALL_STACK_BYTES);
    yield();
    steps(MANY);
    run_all();
}

static void patient_fiber(void)
{
    yield();
    slow();
}

static void forked_with_fibers(void)
{
    pid_t child;

    spawn(patient_fiber, SMALL_STACK_BYTES);
    yield();
    child = fork();
    if (child == 0) {
        run_all();
        _exit(0);
    }
    await_success(child);
}

/* Nothing shows how much of the time between two stacks' events is whose. */
static void secretive_fiber(void)
{
    sleep_ns(LINGER_NS);
    pass_on();
    sleep_ns(LINGER_NS);
}

static void switch_within_a_long_step(void)
{
    spawn(secretive_fiber, SMALL_STACK_BYTES);
    run_all();
}

MAIN(CASE(adjacent_stacks), CASE(copied_stacks), CASE(switched_by_longjmp),
     CASE(stacks_beside_a_thread), CASE(thousands_of_fibers), CASE(large_frames),
     CASE(signals_in_fibers), CASE(killed_in_a_fiber), CASE(forked_with_fibers),
     CASE(switch_within_a_long_step))
