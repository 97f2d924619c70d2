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

static __attribute__((noinline)) void lock_at_depth(size_t bytes)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    volatile char *padding = alloca(bytes);

    for (size_t i = bytes; i > 0; i -= 16)
        padding[i - 1] = 0;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

/* A place first takes a lock with the least room that will do. */
static void lock_at_the_end(void)
{
    static volatile size_t bytes = STACK_BYTES;

    sigsetjmp(recovery, 1);
    lock_at_depth(bytes -= 16);
}

static void *work(void *takes_lock)
{
    static char signal_stack[1 << 16];

    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    if (takes_lock)
        lock_at_the_end();
    for (size_t i = 0; i < ROUNDS && !takes_lock; i++)
        overflow(i % 16 * 16 + 1);
    return NULL;
}

int main(int count, char **words)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_create(&thread, &attributes, work, count > 1 ? words[1] : NULL);
    return pthread_join(thread, NULL);
}
