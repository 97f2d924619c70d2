/* An uninstrumented host that calls a traced function at awkward moments. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST __attribute__((no_instrument_function, noinline))

enum { FORKS = 150, GUARD_BYTES = 1 << 16, HANDLER_BYTES = 4096 };

static __attribute__((noinline)) void callback(int number)
{
    __asm__ volatile("" : : "r"(number));
}

static HOST void *call_back_forever(void *unused)
{
    for (;;)
        callback(0);
    return unused;
}

static HOST void call_back_in_child(void)
{
    callback(0);
    _exit(0);
}

static HOST void fork_beside_a_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, call_back_forever, NULL);
    for (int i = 0; i < FORKS; i++) {
        if (fork() == 0)
            call_back_in_child();
        wait(NULL);
    }
}

static HOST void handle_on_a_small_stack(void)
{
    size_t bytes = getauxval(AT_MINSIGSTKSZ) + HANDLER_BYTES;
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(guard + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = guard + GUARD_BYTES, .ss_size = bytes}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = callback, .sa_flags = SA_ONSTACK}, NULL);
    (void)raise(SIGUSR1);
}

HOST int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "fork") == 0)
        fork_beside_a_thread();
    else
        handle_on_a_small_stack();
    return 0;
}
