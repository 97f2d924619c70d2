/* More busy threads than a small --keep-last has room for. With an argument, they run until their
 * input ends. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS_MAX = 128, CALLS = 30000 };

static atomic_bool runs_on;

static __attribute__((noinline)) void leaf(unsigned spins)
{
    while (spins-- > 0)
        __asm__ volatile("");
}

static void *work(void *argument)
{
    /* Irregular calls, which do not compress to nothing. */
    unsigned state = 1;

    for (long i = 0; i < CALLS || runs_on; i++) {
        state = state * 1664525 + 1013904223;
        leaf(state >> 26);
    }
    return argument;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS_MAX];
    int count = argc > 1 ? 1 : THREADS_MAX;

    runs_on = argv[1] != NULL;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    while (runs_on)
        runs_on = getchar() != EOF;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
