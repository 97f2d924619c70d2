/* Interrupts the hooks at every instruction in turn, by the processor's trap flag. The handler
 * makes more calls than a small ring holds, and then returns or, with "jump", leaves by siglongjmp.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define UNTRACED __attribute__((no_instrument_function))

enum { TRAP_FLAG = 0x100, STEPS = 120, HANDLER_CALLS = 12000 };

static volatile long steps_left, handler_calls, victim_calls;
static int jumps;
static sigjmp_buf landing;

static __attribute__((noinline)) void in_handler(void)
{
    handler_calls++;
}

static __attribute__((noinline)) void victim(void)
{
    victim_calls++;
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
    for (int i = 0; i < HANDLER_CALLS; i++)
        in_handler();
    if (jumps)
        siglongjmp(landing, 1);
}

static __attribute__((noinline)) UNTRACED void start_stepping(void)
{
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
}

static __attribute__((noinline)) void interrupt_at(long step)
{
    if (sigsetjmp(landing, 1))
        return;
    steps_left = step;
    start_stepping();
    while (steps_left > 0 && __builtin_ia32_readeflags_u64() & TRAP_FLAG)
        victim();
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};

    jumps = argc > 1 && strcmp(argv[1], "jump") == 0;
    sigaction(SIGTRAP, &action, NULL);
    victim();
    for (long step = 1; step <= STEPS; step++)
        interrupt_at(step);
    printf("{\"in_handler\": %ld, \"victim\": %ld, \"interrupt_at\": %d, \"main\": 1}\n",
           handler_calls, victim_calls, STEPS);
    return 0;
}
