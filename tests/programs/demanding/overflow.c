/* Recovers from running out of stack, as interpreters do, with the end at ever new places. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

enum { ROUNDS = 1000, STACK_BYTES = 1 << 18 };

static sigjmp_buf recovery;
static volatile int goes_on = 1;

static void on_overflow(int number)
{
    siglongjmp(recovery, number);
}

static __attribute__((noinline)) int descend(void) // NOLINT(misc-no-recursion)
{
    volatile char frame[100] = {0};

    return goes_on ? descend() + frame[0] : 0;
}

static __attribute__((noinline)) void overflow(size_t padding_bytes)
{
    volatile char *padding = alloca(padding_bytes);

    *padding = 0;
    if (!sigsetjmp(recovery, 1))
        descend();
}

static void *work(void *unused)
{
    static char signal_stack[1 << 16];

    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    for (size_t i = 0; i < ROUNDS; i++)
        overflow(i % 16 * 16 + 1);
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_create(&thread, &attributes, work, NULL);
    return pthread_join(thread, NULL);
}
