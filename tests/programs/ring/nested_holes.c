/* Interrupts a hook at each of its instructions in turn, by the processor's trap flag. While it
 * stays interrupted, the handler has a hook of its own interrupted at every instruction, many times
 * over. Those inner handlers jump back into the outer one, and so leave their holes for good. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define UNTRACED __attribute__((no_instrument_function))

enum { TRAP_FLAG = 0x100, STEPS = 48, ROUNDS = 3, INNER_CALLS = 700 };

static volatile long steps_left, filler_calls, victim_calls;
static volatile int is_in_handler;
static sigjmp_buf landing;

static __attribute__((noinline)) void filler(void)
{
    filler_calls++;
}

static __attribute__((noinline)) void victim(void)
{
    victim_calls++;
}

static __attribute__((noinline)) void inner_victim(void)
{
    __asm__ volatile("");
}

static __attribute__((noinline)) UNTRACED void interrupt_at(long step, void (*function)(void))
{
    steps_left = step;
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
    while (__builtin_ia32_readeflags_u64() & TRAP_FLAG)
        function();
}

static __attribute__((noinline)) UNTRACED void leave_hole_at(long step)
{
    if (!sigsetjmp(landing, 1))
        interrupt_at(step, inner_victim);
}

static UNTRACED void on_trap(int signal, siginfo_t *info, void *data)
{
    greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
    /* A trap while signals are blocked would be fatal. */
    int is_at_system_call = memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) == 0;

    (void)signal, (void)info;
    if (--steps_left > 0 && !is_at_system_call)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    for (int i = 0; i < INNER_CALLS; i++)
        filler();
    if (is_in_handler)
        siglongjmp(landing, 1);
    is_in_handler = 1;
    for (long step = 0; step < (long)ROUNDS * STEPS; step++)
        leave_hole_at(1 + step % STEPS);
    is_in_handler = 0;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER};

    sigaction(SIGTRAP, &action, NULL);
    victim();
    inner_victim();
    for (long step = 1; step <= STEPS; step++)
        interrupt_at(step, victim);
    printf("{\"filler\": %ld, \"victim\": %ld}\n", filler_calls, victim_calls);
    return 0;
}
